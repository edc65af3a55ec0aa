"""A project whose history a test writes."""
import os

from rig import shell


class Repository:
    def __init__(self, lab):
        self.path, self.commits = lab.root / "project", []
        self.path.mkdir()
        self.git("init", "--initial-branch=main")

    def git(self, *words):
        return shell("git", "-c", "user.name=Test", "-c", "user.email=test@example.org", *words,
                     cwd=self.path, env={**os.environ, "GIT_CONFIG_GLOBAL": "/dev/null"}).strip()

    def commit(self, **files):
        for name, contents in files.items():
            (self.path / name).write_text(contents)
            (self.path / name).chmod(0o755)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", f"Change {len(self.commits)}")
        self.commits.append(self.git("rev-parse", "HEAD"))

    def contents(self):
        return {path: path.read_bytes() for path in self.path.rglob("*") if path.is_file()}
