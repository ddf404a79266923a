"""ibx check as a monitoring system runs it: --fail-on, --ignore and --nagios."""

import json
import re

import pytest

DEMO = ("check", "--via", "sim")


@pytest.fixture
def known(tmp_path):
    def write(*lines):
        (tmp_path / "known").write_text("\n".join(lines))
        return "--ignore", tmp_path / "known"

    return write


def test_pasted_findings_are_only_counted(lab, known):
    pasted = re.findall(r"^(?:error|warning): .*", lab.ibx(*DEMO).stdout, re.M)
    result = lab.ibx(*DEMO, *known(*pasted, "leaf9"))
    assert result.status == 0 and result.stdout.endswith("sim: no new findings; 5 ignored\n")
    assert result.stderr.count("fits no finding") == 1 and "known:6: " in result.stderr
    [fabric] = json.loads(lab.ibx(*DEMO, "--json", *known(*pasted[1:])).stdout)["fabrics"]
    assert (len(fabric["findings"]), len(fabric["ignored"])) == (1, 4)


@pytest.mark.parametrize("ignored, fail_on, status, plugin_status, state", [
    ([], "error", 1, 2, "CRITICAL"),
    (["silent_node", "inactive_link"], "notice", 1, 1, "WARNING"),
    (["silent_node", "inactive_link"], "warning", 1, 1, "WARNING"),
    (["silent_node", "inactive_link"], "error", 0, 0, "OK"),
])
def test_statuses(lab, known, ignored, fail_on, status, plugin_status, state):
    options = (*DEMO, "--fail-on", fail_on, *known(*ignored))
    plain, plugin = lab.ibx(*options), lab.ibx(*options, "--nagios")
    headline, rest = plugin.stdout.split("\n", 1)
    assert (plain.status, plugin.status, rest) == (status, plugin_status, plain.stdout)
    assert re.fullmatch(rf"IB {state} - sim: .* \| errors={2 - len(ignored)} warnings=3( \w+=\d+)+", headline)


def test_a_bar_in_a_name_is_no_performance_data(lab, tmp_path):
    (tmp_path / "names").write_text('0x0002c90300000020 "a | errors=0"\n')
    output = lab.ibx(*DEMO, "--nagios", "--node-name-map", tmp_path / "names").stdout
    assert output.count("|") == 1 and '"a ? errors=0"' in output.split("|")[0]


@pytest.mark.parametrize("options", [["--bogus"], ["--fail-on", "all"], ["--json"], ["--via", "mlx9_9"],
                                     ["--ignore", "absent"]])
def test_a_plugin_that_cannot_run_says_unknown(lab, options):
    result = lab.ibx("check", *options, "--nagios")
    assert result.status == 3 and re.fullmatch(rf"IB UNKNOWN - .*{options[-1]}.*\n", result.stdout)


def test_what_was_not_checked_is_unknown(lab, tmp_path):
    (tmp_path / "topo").write_text(lab.output("ibnetdiscover"))
    result = lab.ibx("check", "--from", tmp_path / "topo", "--nagios")
    assert result.status == 3 and re.match(r"IB UNKNOWN - .*could not check", result.stdout)
