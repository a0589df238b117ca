import json
from collections import Counter


def test_transition_counts_on_tau_bench_equal_a_count_of_the_raw_file(memory, shared_data):
    path = shared_data / "trajectories/sierra-research__tau-bench/gpt-4o-airline.json"
    expected = Counter()
    for run in json.loads(path.read_bytes()):
        names = [call["function"]["name"] for message in run["traj"] for call in message.get("tool_calls") or []]
        names = [name for name in names if name != "think"]
        for source, target in {(names[at - 1], names[at]) for at in range(1, len(names))}:
            if source != target:
                expected[source, target, "succeeded" if run["reward"] == 1 else "failed"] += 1

    memory.encode(path)
    counted = Counter()
    for each in memory.procedures.transitions():
        counted[each.source, each.target, "succeeded"] = each.runs.succeeded
        counted[each.source, each.target, "failed"] = each.runs.total - each.runs.succeeded
    assert expected.total() > 400
    assert counted == expected


def test_a_claude_code_history_gives_its_routine_as_a_skill(memory, shared_data):
    memory.encode(shared_data / "claude-code/entireio__cli")
    found = [skill.steps for skill in memory.procedures.skills()]
    assert ["mise run fmt", "mise run lint", "mise run test:ci", "git add", "git commit"] in found
    assert {"edit", "Read", "Edit", "cat", "grep"}.isdisjoint(step for steps in found for step in steps)


def test_a_codex_history_gives_its_routine_which_is_too_old_for_a_skill(memory, shared_data):
    memory.encode(shared_data / "codex/entireio__git-sync")
    obstacles = {tuple(routine.steps): routine.obstacle for routine in memory.procedures.routines()}
    assert "33 days before" in obstacles["gofmt", "go test", "git add", "git commit"]
    assert {"edit", "apply_patch", "sed", "rg"}.isdisjoint(step for steps in obstacles for step in steps)
