"""The code of the README, the tutorials and the how-to pages of 0.2.0, and what its `new-plugin` wrote.

These files do not follow the manual. One may change only together with an upgrade step in the changelog.
"""

from pathlib import Path

import pytest

from autotelic.testing import check_plugin

HERE = Path(__file__).parent


@pytest.mark.parametrize("page", sorted((HERE / "manual-0.2.0").iterdir()), ids=lambda page: page.name)
def test_the_page_still_works(page, blocks_of, follow):
    assert blocks_of(page)
    follow(blocks_of(page))


@pytest.mark.parametrize("kind", ["strategy", "teacher", "goal-space", "memory", "body"])
def test_what_new_plugin_wrote(kind):
    name = f"my-{kind}"
    plugin = HERE / "plugins-0.2.0" / f"{name.replace('-', '_')}.py"
    assert check_plugin(name, plugin.with_name(f"{name}.toml"), plugins=[plugin]) == name
