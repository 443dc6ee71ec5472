"""flamegraph.pl draws the folded export, with the profile's totals."""
import re
import shutil
import subprocess
import unittest
from xml.etree import ElementTree

from profiles import kp, load, record, record_job, skip, total

TOOL = shutil.which("flamegraph.pl") or shutil.which("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
ROUNDED = str.maketrans("<>", "()")  # As some versions of the tool draw them.
if not TOOL:
    skip("flamegraph.pl", "libdevel-nytprof-perl")


class FlameGraph(unittest.TestCase):
    def draw(self, path):
        """The width of each frame in nanoseconds, by name."""
        drawn = subprocess.run([TOOL, "--countname", "ns", "--minwidth", "0"], check=True,
                               input=kp("export", path, "--format", "folded").encode(),
                               capture_output=True)
        self.assertEqual(drawn.stderr, b"")
        titles = ElementTree.fromstring(drawn.stdout).iter("{http://www.w3.org/2000/svg}title")
        frames = [re.fullmatch(r"(.*) \(([\d,]+) ns, [\d.]+%\)", title.text) for title in titles]
        return {frame[1].translate(ROUNDED): int(frame[2].replace(",", "")) for frame in frames}

    def test_frames_are_as_wide_as_the_rows_of_the_tree(self):
        drawn_as = {"odd; labels": r"odd\x3b labels", "a;b": r"a\x3bb", "level 2": "level_2",
                    "two\nlines": r"two\nlines", "\033[31mred": r"\x1b[31mred", "": "(unnamed)"}
        for path in record("single"), record_job("job"):
            tree = load(path)["tree"]
            expected = {"all": total(tree, "self_ns")}
            for row in tree:
                name = drawn_as.get(row["name"], row["name"]).translate(ROUNDED)
                expected[name] = expected.get(name, 0) + row["total_ns"]
            self.assertEqual(self.draw(path), expected)


unittest.main()
