from hardwon.hosts import copilot
from support.scripted_model import Shell, Tool
from support.transcripts import read, said


def test_what_the_real_cli_writes_is_found_and_read(real_host, project):
    real_host("copilot").session(
        "Run the checks.",
        Shell("sh -c 'echo 1 failed; exit 2'"),
        Shell("true"),
        Tool(
            "bash",
            {"command": "sh -c 'sleep 3; exit 3'", "description": "Wait", "mode": "async", "shellId": "slow"},
        ),
        Tool("read_bash", {"shellId": "slow", "delay": 10}),
        Shell("git push"),
        "Done.",
        options=["--deny-tool", "shell(git push)"],
    )

    (path,) = copilot.find([project])
    (timeline,) = read(path)

    assert said(timeline) == ["Run the checks."]
    assert (timeline.session.cwd, timeline.session.branch) == (str(project.resolve()), "main")
    assert [(call.outcome, call.exit_code) for call in timeline.calls if call.command] == [
        ("failed", 2),
        ("ok", 0),
        ("failed", 3),
        ("rejected", None),
    ]
    assert timeline.calls[0].error == "1 failed"
