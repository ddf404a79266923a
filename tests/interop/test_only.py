"""--only and short names, on the embedded fabric."""

import json
import subprocess

import pytest


@pytest.fixture
def on_sim(ibx, tmp_path):
    return lambda applet, *words: subprocess.run([ibx, applet, "--via", "sim", *words], cwd=tmp_path,
                                                 capture_output=True, text=True)


@pytest.mark.parametrize("words", ["--only gpu01 gpu07", "--only gpu01,gpu07", "--only=gpu01 gpu07",
                                   "--only gpu07 --only gpu01", "--only gpu[01-08]", "--only GPU0*"])
def test_check_takes_names_in_every_form(words, on_sim):
    result = on_sim("check", *words.split(), "--json")
    assert [finding["kind"] for finding in json.loads(result.stdout)["fabrics"][0]["findings"]] == ["narrow_link"]
    assert "about the rest of the fabric" in result.stderr


@pytest.mark.parametrize("command", ["check", "top -n 1 -i 0.1", "discover --format dot"])
def test_a_name_that_finds_nothing_is_an_error(command, on_sim):
    result = on_sim(*command.split(), "--only", "gpu01", "laef1")
    assert result.returncode != 0 and result.stdout == ""
    assert "no node is called 'laef1'; did you mean 'leaf1'?" in result.stderr


def test_top_has_the_links_of_the_chosen(on_sim):
    rows = on_sim("top", "-n", "1", "-i", "0.1", "--only", "gpu0[1-2]").stdout.splitlines()
    links = [row for row in rows if "xHDR" in row]
    assert len(links) == 4 and all("gpu01" in row or "gpu02" in row for row in links)


@pytest.mark.parametrize("option", ["--only gpu01", "--only=gpu01"])
def test_a_name_is_never_taken_for_the_file(option, on_sim, tmp_path):
    (tmp_path / "gpu02").write_text("kept")
    picture = on_sim("discover", "--format", "dot", *option.split(), "gpu02").stdout
    assert (tmp_path / "gpu02").read_text() == "kept"
    assert "gpu02 mlx5_0" in picture and "leaf1" in picture and "gpu03" not in picture
    assert "goes before --only" in on_sim("discover", "--format", "dot", *option.split(), "x.dot").stderr
    assert on_sim("discover", "x.dot", "--format", "dot", *option.split(), "gpu02").returncode == 0
    assert (tmp_path / "x.dot").read_text() == picture


@pytest.mark.parametrize("rate", ["HDR", "200G", "4xhdr"])
def test_expect_takes_a_speed_alone(rate, on_sim):
    findings = json.loads(on_sim("check", "--expect", rate, "--json").stdout)["fabrics"][0]["findings"]
    assert {each["rate"] for each in findings if each["expected_rate"] == "4xHDR"} == {"1xHDR", "4xEDR"}
