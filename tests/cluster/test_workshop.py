import subprocess

import pytest

from harness import ROOT


@pytest.mark.parametrize("header, allowed", [
    ("<vector>", True), ('"runtime/base/text.hpp"', True),
    ("<unistd.h>", False), ("<caf/all.hpp>", False), ('"actors/system/system.hpp"', False)])
def test_a_layer_may_include_only_what_it_declares(tmp_path, header, allowed):
    (tmp_path / "file.cpp").write_text(f"#include {header}\n")
    checked = subprocess.run(["cmake", f"-DFOLDER={tmp_path}", "-DALLOWED=runtime/base/[^/]+$|fmt/",
                              "-P", ROOT / "tools/cmake/CheckLayer.cmake"], capture_output=True)
    assert (checked.returncode == 0) == allowed
