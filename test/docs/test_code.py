"""The manual's code does what its pages say."""

import pages
import pytest
from runner import Runner
from scratch import HERE, REQUIRE_ALL, Lacking, Wrong

# The reference is generated, and its blocks are the headers' declarations.
BLOCKS = [block for page in pages.PATHS if page.name != "reference.md" for block in pages.blocks(page)]


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    return Runner(tmp_path_factory.mktemp("docs"), BLOCKS)


@pytest.mark.parametrize("block", BLOCKS, ids=str)
def test_block(runner, block):
    try:
        runner.run(block)
    except Lacking as error:
        (pytest.fail if REQUIRE_ALL else pytest.skip)(f"{block}: {error}")
    except Wrong as error:
        failure = f"{block}: {error}\n\n{(HERE / 'README.md').read_text(encoding='utf-8')}"
        raise pytest.fail.Exception(failure, pytrace=False) from None


def test_each_language_is_found():
    assert {"c", "cpp", "python", "sh", "policy"} <= {b.language for b in BLOCKS if not b.not_run}


WRONG_PAGES = {
    "```c\ncpQueueFinish(queue);\n```": "page.md:2",
    "<!-- not run: slow -->\n```c\ncpQueueFinish(queue);\n```": "cpQueueFinish",
    "```c\ncpEnqueueCopy(queue, y, x, size + 1);\ncpQueueWait(queue);\n```": "OUT_OF_BOUNDS",
    "```cpp\nCP_KERNEL void k() { cp_sync(); }\n```": "cp_sync",
    "```python\nlibcp.devices()[0].speed\n```": "AttributeError",
    "<!-- not run: slow -->\n```python\nlibcp.torch.tuned()\n```": "no libcp.torch.tuned",
    "```\ngemm:w=straem\n```": "straem",
    "    cpctl build axpy.cu --targets host": "exits with 2",
    "    $ cpctl --version\n    cpctl 99": "does not print `cpctl 99`",
    "```sh\nscripts/absent\n```": "no scripts/absent",
    "```sh\napplication\n```": "none of the programs",
    "```sh\n./application\n```": "exits with 127",
    "<!-- not run: -->\n```rust\nfn main() {}\n```": "nothing runs a block of rust",
    "<!-- not run: slow -->\n\nText.\n\n```rust\nfn main() {}\n```": "nothing runs a block of rust",
}


@pytest.mark.parametrize(("text", "cause"), WRONG_PAGES.items(), ids=range(len(WRONG_PAGES)))
def test_a_wrong_block_fails(tmp_path, text, cause):
    (tmp_path / "page.md").write_text(text + "\n")
    (block,) = pages.blocks(tmp_path / "page.md")
    with pytest.raises(Wrong, match=cause):
        Runner(tmp_path, [block]).run(block)
