"""Python's own parsers read the exports back, and find the profile's figures."""
import csv
import io
import re
import unittest

from profiles import kp, load, parse, record, record_job, total

PATHS = [record("single"), record("crashed", ending="crash"), record_job("job")]


def read_csv(path, table):
    text = kp("export", path, "--format", "csv", "--table", table)
    return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))


def as_cell(value):
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        value = " > ".join(value)
    if isinstance(value, str):
        return "'" + value if value.startswith(("=", "-")) else value
    return "" if value is None else value


def wall_ns(profile):
    return profile["run"].get("summed_wall_ns", profile["run"]["wall_ns"])


class Exports(unittest.TestCase):
    def assert_seconds(self, seconds, ns, places=9):
        self.assertAlmostEqual(seconds, ns / 1e9, places=places)

    def assert_same_row(self, line, row):
        for nested in "usage", "ranks":
            if isinstance(row.get(nested), dict):
                row.update({f"{nested}_{key}": value for key, value in row.pop(nested).items()})
        shared = line.keys() & row.keys()
        self.assertGreaterEqual(len(shared), 4)
        self.assertNotIn(None, [*line.keys(), *line.values()])
        for key in shared:
            expected = as_cell(row[key])
            if isinstance(expected, str):
                self.assertEqual(line[key], expected, key)
            else:
                self.assertAlmostEqual(float(line[key]), expected, delta=0.01, msg=key)

    def test_each_csv_table_has_the_cells_of_the_profile(self):
        for path in PATHS:
            for table in ("kernels regions sections fences tree gaps copies spaces live ranks"
                          .split()):
                with self.subTest(path=path.name, table=table):
                    rows, lines = load(path)[table], read_csv(path, table)
                    self.assertTrue(rows)
                    self.assertEqual(len(lines), len(rows))
                    for line, row in zip(lines, rows):
                        self.assert_same_row(line, row)

    def test_kokkos_json_has_the_totals_in_both_dialects(self):
        for path in PATHS:
            profile = load(path)
            kernels = profile["kernels"]
            outer = parse(kp("export", path, "--format", "kokkos-json"))
            inner = outer["kokkos-kernel-data"]
            self.assertEqual(inner["unique-kernel-calls"], len({k["name"] for k in kernels}))
            self.assertEqual(outer["unique-kernel-calls"], total(kernels, "calls"))
            for data, plural in (inner, "s"), (outer, ""):
                self.assert_seconds(data["total-app-time"], wall_ns(profile))
                self.assert_seconds(data["total-kernel-time" + plural], profile["run"]["kernel_ns"])
                self.assert_seconds(data["total-non-kernel-time" + plural],
                                    wall_ns(profile) - profile["run"]["kernel_ns"])
            for entries, rows in ((inner["kernel-perf-info"], kernels),
                                  (outer["kernel-data"], kernels),
                                  (inner["region-perf-info"], profile["regions"]),
                                  (outer["region-data"], profile["regions"])):
                self.assertCountEqual([e["kernel-name"] for e in entries],
                                      {row["name"] for row in rows})
                self.assertEqual(total(entries, "call-count"), total(rows, "calls"))
                self.assert_seconds(total(entries, "total-time"), total(rows, "total_ns"))
                for entry in entries:
                    self.assertAlmostEqual(entry["time-per-call"] * entry["call-count"],
                                           entry["total-time"], places=9)

    def test_kp_reader_has_two_lines_for_each_name(self):
        for path in PATHS:
            kernels = load(path)["kernels"]
            text = kp("export", path, "--format", "kp-reader")
            entries = re.findall(r"^- .*\n \(Par\w+\) +(\S+) (\d+) \S+ \S+ \S+$", text, re.M)
            self.assertEqual(len(entries), len({k["name"] for k in kernels}))
            self.assertEqual(sum(int(calls) for _, calls in entries), total(kernels, "calls"))
            self.assert_seconds(sum(float(seconds) for seconds, _ in entries),
                                total(kernels, "total_ns"), places=4)

    def test_hatchet_has_the_tree(self):
        def flatten(nodes, parent, flat):
            for node in nodes:
                flat.append((parent, node))
                flatten(node["children"], len(flat) - 1, flat)
            return flat

        for path in PATHS:
            tree = load(path)["tree"]
            flat = flatten(parse(kp("export", path, "--format", "hatchet")), None, [])
            self.assertEqual(len(flat), len(tree))
            for (parent, node), row in zip(flat, tree):
                self.assertEqual(parent, row["parent"])
                self.assertEqual(node["frame"]["name"], row["name"] or "(unnamed)")
                self.assertEqual(node["frame"]["type"], row["kind"])
                self.assert_seconds(node["metrics"]["time (inc)"], row["total_ns"] or 0)
                self.assert_seconds(node["metrics"]["time"], row["self_ns"] or 0)


unittest.main()
