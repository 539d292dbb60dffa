"""Folded stacks, and questions about them."""

import collections
import re


class Stacks:
    """Counts by "root;...;leaf", without the process's name."""

    def __init__(self, counts):
        self.counts = collections.Counter(counts)

    @classmethod
    def parse(cls, text, process=None):
        counts = collections.Counter()
        for line in text.splitlines():
            stack, count = line.rsplit(" ", 1)
            # Position-independent code for 32-bit x86 and SPARC calls these from anywhere.
            name, _, frames = re.sub(r";__\w+[._]get_pc_thunk\.\w+", "", stack).partition(";")
            if process in (None, name):
                counts[frames] += int(count)
        return cls(counts)

    @property
    def total(self):
        return sum(self.counts.values())

    def having(self, pattern):
        return Stacks({s: n for s, n in self.counts.items() if re.search(pattern, s)})

    def lacking(self, pattern):
        return Stacks({s: n for s, n in self.counts.items() if not re.search(pattern, s)})

    def user_mode(self):
        return self.lacking(r"_\[k\]$")

    def user_halves(self):
        counts = collections.Counter()
        for stack, count in self.counts.items():
            counts[";".join(f for f in stack.split(";") if not f.endswith("_[k]"))] += count
        counts.pop("", None)
        return Stacks(counts)

    def __repr__(self):
        shorten = re.compile(r"(;[^;]+)\1{5,}")
        return "".join(
            "\n%6d %s" % (count, shorten.sub(r"\1...", stack)[-700:])
            for stack, count in self.counts.most_common(12)
        )

    def expect(self, pattern, share=0.99, least=20):
        """Asserts that `share` of the samples, and `least` of them, match `pattern` whole."""
        others = self.lacking(f"^(?:{pattern})$")
        matching = self.total - others.total
        assert matching >= least, f"only {matching} samples match {pattern}:{self}"
        # One stray sample among a few dozen says nothing about a share.
        allowed = max((1 - share) * self.total, 1 if share < 1 else 0)
        assert others.total <= allowed, f"{others.total} of {self.total} differ:{others}"

    def expect_whole(self, share=0.99, least=20):
        self.expect(r"(?!\[incomplete).*", share, least)
