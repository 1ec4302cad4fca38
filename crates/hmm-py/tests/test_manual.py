"""The code in the manual runs."""

import re


def test_the_manual(root, tmp_path, monkeypatch):
    pages = [root / "README.md", *sorted((root / "docs").glob("*.md"))]
    blocks = [re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL) for page in pages]
    assert any(blocks)
    (tmp_path / "examples").symlink_to(root / "examples")
    monkeypatch.chdir(tmp_path)
    for page, code in zip(pages, blocks, strict=True):
        exec(compile("\n".join(code), f"<code of {page.name}>", "exec"), {"__name__": "__main__"})
