"""Partitions that a real OpenSM has set up. Its PathRecords say who can talk."""

import itertools
import json
import re

import pytest

HOSTS = [f"node{number:05}" for number in (1, 2, 3, 4, 5, 6)]


def fabric_of(result):
    return json.loads(result.stdout)["fabrics"][0]


@pytest.fixture(scope="module")
def tenants(make_module_lab, tmp_path_factory):
    """0x10 has hosts 1 and 2, with 3 and 4 as limited members. 0x20 has 2 and 5."""
    conf = tmp_path_factory.mktemp("partitions") / "partitions.conf"
    conf.write_text("Default=0x7fff,ipoib: ALL=full;\n")
    lab = make_module_lab("--opensm", f"-P {conf}", "-p", "mlx5_0:1=fattree:4", "-p", "mlx5_1:1=fattree:4@node00001")
    records = lab.output("saquery", "NR").split("NodeRecord dump:")[1:]
    fields = [dict(re.findall(r"(\w+)\.{2,}(\S+)", record)) for record in records]
    lab.lids = {one["NodeDescription"]: one["lid"] for one in fields}
    guid = [{one["NodeDescription"]: one["port_guid"] for one in fields}[host] for host in HOSTS]
    conf.write_text("Default=0x7fff,ipoib: ALL=limited, ALL_SWITCHES=full, SELF=full;\n"
                    f"a=0x10: {guid[0]}=full, {guid[1]}=full, {guid[2]}=limited, {guid[3]}=limited;\n"
                    f"b=0x20: {guid[1]}=full, {guid[4]}=full;\n")
    lab.resweep()
    return lab


def path_pkeys(lab, source, destination):
    text = lab.run("saquery", "--src-to-dst", f"{lab.lids[source]}:{lab.lids[destination]}").stdout
    return {f"{int(pkey, 16) & 0x7fff:#06x}" for pkey in re.findall(r"pkey\.+(\w+)", text)}


def test_the_members_are_those_of_the_configuration(tenants):
    listed = {one["pkey"]: [sorted(end["name"].split()[0] for end in one[kind]) for kind in ("full", "limited")]
              for one in fabric_of(tenants.ibx("partitions", "--json"))["partitions"]}
    assert list(listed) == ["0x0010", "0x0020", "0x7fff"]
    assert listed["0x0010"] == [HOSTS[:2], HOSTS[2:4]] and listed["0x0020"] == [[HOSTS[1], HOSTS[4]], []]
    assert "limited: node[00003-00004]\n" in tenants.ibx("partitions").stdout


def test_two_hosts_can_talk_where_the_sa_has_a_path(tenants):
    for pair in itertools.combinations(["node00000", *HOSTS], 2):
        result = tenants.ibx("partitions", "--json", *pair)
        pkeys = path_pkeys(tenants, *pair)
        assert (result.status, set(fabric_of(result)["pairs"][0]["pkeys"])) == (0 if pkeys else 1, pkeys), pair


def test_routes_counts_the_pairs_that_partitions_stop(tenants):
    talking = sum(2 for pair in itertools.combinations(HOSTS, 2) if path_pkeys(tenants, *pair)) + 2 * 15
    assert fabric_of(tenants.ibx("routes", "--json"))["partitioned_pairs"] == 16 * 15 - talking
    [line] = [line for line in tenants.ibx("routes").stdout.splitlines() if "host pairs" in line]
    assert "arrive" not in line


def test_trace_does_not_advise_joining_tenants(tenants):
    [finding] = fabric_of(tenants.ibx("trace", "--json", HOSTS[0], HOSTS[4]))["findings"][:1]
    assert "different tenants" in finding["advice"]


def test_audit_names_the_host_in_two_tenants_and_check_does_not(tenants):
    findings = {one["kind"]: one["hosts"] for one in fabric_of(tenants.ibx("audit", "--json"))["findings"]}
    assert findings["several_tenants"] == [HOSTS[1]] and "open_default_partition" not in findings
    assert tenants.ibx("check").status == 0


def test_a_limited_member_says_so_once_and_waits_for_nobody(tenants):
    assert tenants.run("perfquery", "-C", "mlx5_1", "-t", "20", tenants.lids[HOSTS[5]], "1").status != 0
    with tenants.counting() as mads:
        result = tenants.ibx("check", "--via", "mlx5_1")
    assert result.status == 3 and result.stdout.count("limited member") == 1 and mads.timed_out == 0


def test_ports_under_the_rate_of_opensms_group_cannot_join(make_lab, tmp_path):
    (tmp_path / "partitions.conf").write_text("Default=0x7fff,ipoib,rate=17: ALL=full;\n")
    lab = make_lab("--opensm", f"-P {tmp_path}/partitions.conf")
    [finding] = fabric_of(lab.ibx("check", "--json"))["findings"]
    assert finding["kind"] == "cannot_join_ipoib" and len(finding["hosts"]) == 16
