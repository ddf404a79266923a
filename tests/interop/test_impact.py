"""ibx impact. Its judges are networkx, the stock tools after the cables are pulled, and a real slurmctld."""

import itertools
import json
import random
import re
import subprocess

import networkx
import pytest


@pytest.fixture
def impact(ibx):
    def run(*arguments, stdin=""):
        return subprocess.run([ibx, "impact", *map(str, arguments)], input=stdin, capture_output=True, text=True)

    return run


def fabric_of(result):
    [fabric] = json.loads(result.stdout)["fabrics"]
    return fabric


class Cabling:
    """Switches are called by one word, and adapters "HOST DEVICE"."""

    def __init__(self, cables):
        self.graph = networkx.MultiGraph()
        self.ports = {}
        for a, b in cables:
            ends = {node: len(self.ports.setdefault(node, [])) + 1 for node in (a, b)}
            self.ports[a].append((b, ends[b]))
            self.ports[b].append((a, ends[a]))
            self.graph.add_edge(a, b, key=(a, ends[a]))

    def save(self, path):
        """In ibsim's short form."""
        path.write_text("\n".join(
            f'{"Hca" if " " in name else "Switch"} {len(peers)} "{name}"\n'
            + "".join(f'[{port}] "{peer}"[{far}]\n' for port, (peer, far) in enumerate(peers, 1))
            for name, peers in self.ports.items()))
        return path


def random_tree(dice):
    leaves, spines = [f"leaf{n}" for n in range(dice.randint(4, 7))], [f"spine{n}" for n in range(dice.randint(2, 3))]
    cables = [(f"h{host:02} mlx5_{rail}", leaves[(host + rail) % len(leaves)])
              for host in range(3 * len(leaves)) for rail in range(dice.randint(1, 2))]
    cables += [(leaf, spines[0]) for leaf in leaves]
    return Cabling(cables + [(leaf, spine) for leaf in leaves for spine in spines for _ in range(dice.randint(0, 2))])


@pytest.mark.parametrize("seed", range(25))
def test_agrees_with_networkx(impact, tmp_path, seed):
    dice = random.Random(seed)
    cabling = random_tree(dice)
    rest = cabling.graph.copy()
    cables = dice.sample(sorted(rest.edges(keys=True)), dice.randint(1, 6))
    switches = dice.sample([node for node in rest if " " not in node], dice.randint(0, 2))
    rest.remove_edges_from(cables)
    rest.remove_nodes_from(switches)
    largest, *others = sorted(networkx.connected_components(rest), key=len, reverse=True)

    result = impact("--from", cabling.save(tmp_path / "fabric"), "--json", *switches,
                    *(f"{node}:{port}" for _, _, (node, port) in cables))

    fabric = fabric_of(result)
    assert {leaf["name"]: (leaf["uplinks"], leaf["uplinks_left"]) for leaf in fabric["leaves"]} == {
        leaf: tuple(sum("spine" in far for _, far in graph.edges([leaf])) for graph in (cabling.graph, rest))
        for leaf in cabling.graph if leaf.startswith("leaf")}
    # Of two parts of one size, either may be called the rest of the fabric.
    candidates = [part for part in [largest, *others] if len(part) == len(largest)]
    answers = []
    for part in candidates:
        hurt = {node.split()[0] for node in cabling.graph if " " in node and node not in part}
        working = {node.split()[0] for node in part}
        answers.append((sorted(hurt - working), sorted(hurt & working)))
    assert (fabric["cut_off"], fabric["lose_rail"]) in answers
    assert result.returncode == (1 if fabric["cut_off"] or fabric["lose_rail"] else 0)


@pytest.mark.parametrize("seed", range(6))
def test_without_tables_all_shortest_paths_count(ibx, impact, tmp_path, seed):
    dice = random.Random(seed)
    cabling = random_tree(dice)
    saved = tmp_path / "saved"
    subprocess.run([ibx, "discover", "--via", f"sim:{cabling.save(tmp_path / 'fabric')}", saved], check=True)
    paths = networkx.Graph(cabling.graph)
    crossing = [(a, b) for a, b in itertools.permutations([node for node in paths if " " in node], 2)
                if any("spine1" in path for path in networkx.all_shortest_paths(paths, a, b))]
    routes = fabric_of(impact("--from", saved, "--json", "spine1"))["routes"]
    assert (routes["basis"], routes["crossing"]) == ("shortest_paths", len(crossing))
    assert routes["from"] == sorted({a.split()[0] for a, _ in crossing})


def hosts_seen(lab):
    return set(re.findall(r'"(node\d+) mlx5_0"', lab.output("ibnetdiscover", "-H")))


@pytest.mark.parametrize("places, pulled", [
    ("leaf1-0", ['"leaf1-0"']), ("agg2-0,core1-1", ['"agg2-0"', '"core1-1"']), ("agg3-*", ['"agg3-0"', '"agg3-1"']),
    ("leaf[2-3]-1:3-4", [f'"leaf{pod}-1"[{port}]' for pod in (2, 3) for port in (3, 4)])])
def test_agrees_with_pulling_the_cables(fresh_lab, places, pulled):
    before = hosts_seen(fresh_lab)
    with fresh_lab.counting() as tally:
        told = fresh_lab.ibx("impact", "--json", places)
    assert hosts_seen(fresh_lab) == before and tally.perf == 0
    fresh_lab.console(*(f"Unlink {place}" for place in pulled))
    gone = sorted(before - hosts_seen(fresh_lab))
    assert (fabric_of(told)["cut_off"], told.status) == (gone, 1 if gone else 0)


def test_routes_that_cross_are_those_of_ibtracert(lab):
    lids = dict(re.findall(r'"(node\d+) mlx5_0" lid (\d+)', lab.output("ibnetdiscover")))
    pairs = list(itertools.permutations(lids, 2))
    (lab.scratch / "pairs").write_text("".join(f"{lids[a]} {lids[b]}\n" for a, b in pairs))
    paths = lab.output("ibtracert", "--ports-file", "pairs").split("From ca")[1:]
    assert len(paths) == 16 * 15
    for switch in "agg1-0", re.findall(r"core\d-\d", paths[-15])[0]:
        crossing = [pair for pair, path in zip(pairs, paths) if f'"{switch}"' in path]
        assert fabric_of(lab.ibx("impact", "--json", switch))["routes"] == {
            "basis": "tables", "crossing": len(crossing), "all": len(pairs),
            "from": sorted({a for a, _ in crossing}), "to": sorted({b for _, b in crossing})}


def test_names_a_lost_subnet_manager(lab):
    fabric = fabric_of(lab.ibx("impact", "--json", "leaf0-0"))
    assert [(one["name"], one["state"]) for one in fabric["lost_managers"]] == [("node00000 mlx5_0", "master")]
    assert fabric["managers_left"] == 0
    assert fabric_of(lab.ibx("impact", "--json", "leaf0-1"))["lost_managers"] == []


def test_a_silent_node_is_never_taken_for_nobody(make_lab):
    lab = make_lab("--no-sm")
    with lab.silenced("node00003"):
        assert lab.ibx("impact", "-t", 100, "leaf0-1:2").status == 3
        assert lab.ibx("impact", "-t", 100, "core0-0").status == 0


def test_a_trunk_that_is_not_active_is_no_way_round(impact):
    fabric = fabric_of(impact("--via", "sim", "--json", "leaf4:9,11-12"))
    assert len(fabric["cut_off"]) == 6


def test_shares_are_of_the_hosts_rate(impact):
    leaf = fabric_of(impact("--via", "sim", "--json", "spine2"))["leaves"][0]
    assert (leaf["name"], leaf["share"], leaf["share_left"]) == ("leaf1", pytest.approx(4 / 6), pytest.approx(2 / 6))


def test_a_cable_of_four_planes_is_one(impact):
    fabric = fabric_of(impact("--via", "sim:xdr", "--json", "gpu03 mlx5_0"))
    assert (fabric["cut_off"], fabric["lose_rail"], len(fabric["leaves"])) == ([], ["gpu03"], 4)
    assert fabric_of(impact("--via", "sim:xdr", "--json", "gpu03"))["cut_off"] == ["gpu03"]
    assert all(leaf["uplinks"] == 2 * leaf["uplinks_left"]
               for leaf in fabric_of(impact("--via", "sim:xdr", "--json", "spine1"))["leaves"])


def test_with_no_place_it_takes_the_faults(ibx, impact):
    checked = subprocess.run([ibx, "check", "--via", "sim", "--hosts"], capture_output=True, text=True)
    assert "gpu" in checked.stdout and impact("--via", "sim", "--hosts").stdout == checked.stdout
    assert impact("--via", "sim:fattree:4").returncode == 0


def test_the_faults_are_chosen_by_the_options_of_check(impact, tmp_path):
    assert len(fabric_of(impact("--via", "sim:fattree:4", "--expect", "800G", "--json"))["cut_off"]) == 16
    (tmp_path / "limits").write_text("SymbolErors=1\n")
    assert "limits:1" in impact("--via", "sim:fattree:4", "--threshold-file", tmp_path / "limits").stderr
    assert impact("--via", "sim:fattree:4", "--expect", "800G", "core0-0").returncode == 2


def test_the_accepted_fabric_names_a_host_that_is_gone(fresh_lab, tmp_path):
    state = {"IBX_STATE": str(tmp_path)}
    fresh_lab.ibx("accept", env=state).checked()
    fresh_lab.console('Unlink "node00005"')
    fresh_lab.resweep()
    assert fabric_of(fresh_lab.ibx("impact", "--json", env=state))["cut_off"] == ["node00005"]


@pytest.mark.parametrize("place, status", [("leaf9", 3), ("leaf1:99", 3), ("leaf1:0", 3), ("leaf1:4-2", 2), ("", 2)])
def test_a_place_that_is_not_there_is_refused(impact, place, status):
    result = impact("--via", "sim", place)
    assert (result.returncode, result.stdout) == (status, "")


HOSTS = [f"node{number:05}" for number in range(16)]


@pytest.mark.parametrize("options", [[], ["-l"], ["-h"], ["-h", "-t", "R", "-o", "%i %u %N"], ["-h", "-o", "%i|%N|%j"],
                                     ["-o", "%all"], ["-O", "username,nodelist:40,jobid"]])
def test_names_the_jobs_that_squeue_lists(impact, make_slurm, options):
    slurm = make_slurm(HOSTS)
    slurm.start_job(HOSTS[0:2], "on one leaf")
    hurt, wide = slurm.start_job([HOSTS[3], HOSTS[5]], "a b"), slurm.start_job(HOSTS[6:16])
    slurm.output("sbatch", "--nodelist", HOSTS[3], "--wrap", "true")  # it stays pending
    listing = slurm.output("squeue", *options)

    def jobs(place):
        return fabric_of(impact("--via", "sim:fattree:4", "--json", "--jobs", "-", place, stdin=listing))["jobs"]

    assert [(job["id"], job["cut_off"]) for job in jobs("leaf0-1")] == [(hurt, [HOSTS[3]])]
    assert {job["id"] for job in jobs("core*-0") + jobs("core*-1")} == {hurt, wide}


@pytest.mark.parametrize("listing", ["JOBID USER\n1 a\n", "1 a node[00001-00002,0\n", '{"jobs": []}', "a 1 node00001"])
def test_a_listing_that_would_lose_jobs_is_refused(impact, listing):
    result = impact("--via", "sim:fattree:4", "--jobs", "-", "leaf0-1", stdin=listing)
    assert (result.returncode, result.stdout) == (3, "") and ":1: " in result.stderr


def test_slurm_takes_the_drain_command(impact, make_slurm):
    slurm = make_slurm(HOSTS)
    assert "scontrol" not in impact("--via", "sim:fattree:4", "leaf0-1:3").stdout
    [command] = re.findall(r"scontrol .*", impact("--via", "sim:fattree:4", "leaf0-1", "leaf2-0:1").stdout)
    assert slurm.drained() == {}
    slurm.output("sh", "-c", command)
    assert sorted(slurm.drained()) == [HOSTS[2], HOSTS[3], HOSTS[8]]


def test_a_description_cannot_widen_the_drain_command(impact, make_slurm, tmp_path):
    leaf = "l';touch${IFS}x;'"
    hosts = ["ALL mlx5_0", "$(id) mlx5_0", "n1 mlx5_0"]
    cabling = Cabling([("n2 mlx5_0", "big"), ("n3 mlx5_0", "big"), (leaf, "big"), *((host, leaf) for host in hosts)])
    fabric = fabric_of(impact("--from", cabling.save(tmp_path / "fabric"), "--json", leaf))
    slurm = make_slurm(["n1", "n2", "n3"])
    slurm.output("sh", "-c", fabric["drain"])
    assert list(slurm.drained()) == ["n1"] and not (tmp_path / "x").exists()
    assert len(fabric["unnamed"]) == 1
