import pytest

from hardwon.exclusion import excluded


@pytest.mark.parametrize(
    ("pattern", "folder", "expected"),
    [
        ("/work/clients", "/work/clients/acme/api", True),
        ("/work/clients/", "/work/clients", True),
        ("/work/clients/**", "/work/clients", True),
        ("/work/clients/*", "/work/clients/acme", True),
        ("/work/clients", "/work/clients-site", False),
        ("secret-*", "/work/Secret-plan/src", True),
        ("**/secret", "/work/secret", True),
        ("secret", "/work/no-secret", False),
        ("/work/[draft]", "/work/[draft]/src", True),
        ("c:/Users/jo/My App", "C:\\Users\\jo\\My App\\src", True),
        (" ", "/work/shop", False),
    ],
)
def test_patterns(pattern, folder, expected):
    assert excluded(folder, [pattern]) == expected


def test_the_home_folder_and_links_are_resolved(home, tmp_path):
    (home / "clients").mkdir()
    (tmp_path / "link").symlink_to(home / "clients")
    assert excluded(str(tmp_path / "link" / "acme"), ["~/clients"])
