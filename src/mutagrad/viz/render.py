"""A `graphviz.Digraph` that is laid out by the Graphviz library that pygraphviz carries."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import graphviz
import pygraphviz

from ..core.files import write_whole

# Layout runs in a process of its own: Ctrl-C can stop it, and a crash in Graphviz cannot take a notebook along.
_DRAW = """
import sys
_, home, format, layout = sys.argv
sys.path.append(home)
from pygraphviz import AGraph
sys.stdout.buffer.write(AGraph(string=sys.stdin.buffer.read().decode()).draw(format=format, prog=layout))
"""
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")  # not allowed in SVG


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def label(text: str) -> str:
    """Text as a DOT string that shows exactly that text: no markup, entities or escapes."""
    lines = graphviz.escape(printable(text).replace("&", "&amp;")).split("\n")
    return graphviz.nohtml(r"\n".join(line or " " for line in lines))  # an empty line can crash Graphviz


class Graph(graphviz.Digraph):
    """A Digraph whose `pipe`, `render`, `view` and notebook display need no `dot` program."""

    filename: str
    directory: str

    def pipe(
        self,
        format: str | None = None,
        renderer: str | None = None,
        formatter: str | None = None,
        neato_no_op: bool | int | None = None,
        quiet: bool = False,
        *,
        engine: str | None = None,
        encoding: str | None = None,
    ) -> Any:
        """The picture as bytes, or as text if an `encoding` is given."""
        parts = format or self.format, renderer or self.renderer, formatter or self.formatter
        graphviz.parameters.verify_format(parts[0])
        layout = ("nop", "nop2")[neato_no_op - 1] if neato_no_op else engine or self.engine
        home = os.path.dirname(os.path.dirname(pygraphviz.__file__))
        command = [sys.executable, "-P", "-c", _DRAW, home, ":".join(filter(None, parts)), layout]
        done = subprocess.run(command, input=self.source.encode(), capture_output=True, check=False)
        complaints = [line for line in done.stderr.decode(errors="replace").splitlines() if "Fontconfig" not in line]
        if done.returncode:
            raise RuntimeError(
                f"Graphviz could not draw the graph (status {done.returncode}): {' '.join(complaints[-1:])}"
            )
        if complaints and not quiet:
            print(*complaints, sep="\n", file=sys.stderr)
        return done.stdout if encoding is None else done.stdout.decode(encoding)

    def render(
        self,
        filename: os.PathLike[str] | str | None = None,
        directory: os.PathLike[str] | str | None = None,
        view: bool = False,
        cleanup: bool = False,
        format: str | None = None,
        renderer: str | None = None,
        formatter: str | None = None,
        neato_no_op: bool | int | None = None,
        quiet: bool = False,
        quiet_view: bool = False,
        *,
        outfile: os.PathLike[str] | str | None = None,
        engine: str | None = None,
        raise_if_result_exists: bool = False,
        overwrite_source: bool = False,
    ) -> str:
        """Save the DOT source, unless `cleanup` is set, and the picture beside it. Returns the picture's path."""
        if outfile is not None:
            format = format or Path(outfile).suffix[1:].lower()
            filename = filename or Path(outfile).with_suffix(".gv")
        content = self.pipe(format, renderer, formatter, neato_no_op, quiet, engine=engine)
        self.filename, self.directory = os.fspath(filename or self.filename), os.fspath(directory or self.directory)
        suffixes = filter(None, (formatter or self.formatter, renderer or self.renderer, format or self.format))
        source = Path(self.filepath)
        target = Path(self.directory, outfile) if outfile else Path(".".join((self.filepath, *suffixes)))
        if target.resolve() == source.resolve() and not overwrite_source:
            raise ValueError(f"outfile {target} would overwrite the DOT source: pass overwrite_source=True")
        if raise_if_result_exists and target.exists():
            raise graphviz.FileExistsError(f"output file exists: {target}")
        target.parent.mkdir(parents=True, exist_ok=True)
        if not cleanup:
            self.save()
        write_whole(target, content)
        if view or quiet_view:
            graphviz.view(target, quiet=quiet_view)
        return str(target)
