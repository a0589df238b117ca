import pytest


@pytest.fixture
def link():
    def link(path, target):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            path.symlink_to(target, target_is_directory=(path.parent / target).is_dir())
        except OSError:
            pytest.skip("needs the right to make symlinks")

    return link
