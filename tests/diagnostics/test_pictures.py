import shutil
from xml.etree import ElementTree

import graphviz
import pytest
from helpers import leaf, noise
from playwright.sync_api import sync_playwright

import mutagrad
from mutagrad import nn, viz

NAMES = ['</script><b>"w"', "<b>w</b>", "back\\slash\\N\\", 'a\\"; b -> c [', "&lt;$svg{|}", "größe\x00"]
PNG = b"\x89PNG"


@pytest.fixture(autouse=True)
def no_dot_program(monkeypatch, chromium):
    monkeypatch.setenv("PATH", "")


@pytest.fixture(scope="module")
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "these tests need Chromium on the PATH"
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def show(chromium, tmp_path):
    """Opens the page for a tensor, and checks that it raises no error and fetches nothing."""
    page, complaints = chromium.new_page(), []
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: request.url.endswith("graph.html") or complaints.append(request.url))

    def open_page(tensor, **options):
        page.goto(viz.save(tensor, tmp_path / "graph.html", **options).as_uri())
        return page

    yield open_page
    page.close()
    assert not complaints


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def loop(steps):
    w, states = noise(4), mutagrad.zeros(steps + 1, 4, dtype=mutagrad.float64)
    for t in range(steps):
        states[t + 1] = (states[t] * w + 1).tanh()
    return states.sum()


def test_make_dot_draws_what_torchviz_users_expect():
    model = nn.Linear(2, 3)
    y = model(mutagrad.ones(4, 2)).tanh().view(-1)
    plain = viz.make_dot(y, dict(model.named_parameters()))
    assert isinstance(plain, graphviz.Digraph)
    shown = [text.strip() for text in texts(plain.pipe("svg"))]
    assert {"weight", "(3, 2)", "AccumulateGrad", "AddmmBackward0", "ViewBackward0", "(12)", "(4, 3)"} <= set(shown)
    detailed = viz.make_dot([y], show_attrs=True, show_saved=True, max_attr_chars=14).source
    assert "[saved tensor]" in detailed and "orange" in detailed and "orange" not in plain.source


def test_make_dot_renders_a_double_backward_graph_with_no_dot_program(tmp_path, monkeypatch):
    x, opened = leaf(), []
    graph = viz.make_dot(mutagrad.autograd.grad(x.sin().sum(), x, create_graph=True))
    monkeypatch.setattr(graphviz, "view", lambda path, quiet: opened.append(path.name))
    assert graph.render("first", tmp_path, format="png") == str(tmp_path / "first.png")
    graph.render(outfile=tmp_path / "second.svg", cleanup=True)
    graph.view("third", cleanup=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["first", "first.png", "second.svg", "third.pdf"]
    assert (tmp_path / "first.png").read_bytes().startswith(PNG) and opened == ["third.pdf"]
    assert "CosBackward0" in graph._repr_mimebundle_()["image/svg+xml"]


def test_make_dot_does_not_recurse():
    y = leaf()
    for _ in range(3000):
        y = y + 1
    assert viz.make_dot(y).source.count("AddBackward0") == 3000


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_text(name, tmp_path, show):
    x, expected = leaf(), name.replace("\x00", "\ufffd")
    assert expected in texts(viz.make_dot(x * 2, {name: x}).pipe("svg"))
    assert any(text.startswith(expected) for text in texts(viz.save(x * 2, tmp_path / "g.svg", {name: x}).read_bytes()))
    page = show(x * 2, params={name: x})
    page.locator(".leaf").click()
    assert page.locator("h2").text_content() == name and page.locator("b").count() == 0


def test_a_click_shows_the_line_the_shape_and_the_saved_values(show):
    y = leaf().exp()  # </script>
    y[1:].mul_(2)
    page = show(y)
    assert [page.locator(kind).count() for kind in (".leaf", ".view", ".write", ".rescue")] == [1, 0, 1, 1]
    page.locator(".op").click()
    details = page.locator("#details").inner_text()
    assert "y = leaf().exp()  # </script>" in details and "result: float64 [3], rescued from the write at" in details


def test_pan_zoom_and_search(show):
    model = nn.Sequential(nn.Conv2d(1, 2, 3), nn.ReLU(), nn.Flatten(), nn.Linear(8, 2))
    page = show(model(mutagrad.ones(1, 1, 4, 4)))
    start = page.locator("#n0").bounding_box()
    page.mouse.move(20, 300), page.mouse.down(), page.mouse.move(80, 330, steps=3), page.mouse.up()
    moved = page.locator("#n0").bounding_box()
    assert (moved["x"] - start["x"], moved["y"] - start["y"]) == pytest.approx((60, 30), abs=2)
    page.mouse.wheel(0, -300)
    page.wait_for_function("width => n0.getBoundingClientRect().width > width", arg=1.5 * start["width"])
    page.fill("#search", "3.WEIGHT")
    page.press("#search", "Enter")
    assert page.locator(".match").count() == 1 and page.locator("h2").text_content() == "3.weight"


def test_a_loop_of_100_000_nodes_folds_into_one_box(show):
    page = show(loop(20_000))
    assert page.locator(".node").count() == 7 and page.locator(".cluster").count() == 1
    assert "repeated 20,000 times" in page.locator(".cluster").text_content()


def test_a_graph_with_no_loop_in_its_source_is_folded_too(tmp_path):
    names = {"y": leaf()}
    exec("y = y.sin() + 1\n" * 2000, names)
    assert len(texts(viz.save(names["y"], tmp_path / "graph.svg").read_bytes())) < 20


def test_save_writes_png_and_refuses_what_it_cannot_do(tmp_path):
    assert viz.save(loop(3), tmp_path / "graph.PNG").read_bytes().startswith(PNG)
    for tensor, name, phrase in (loop(1), "graph.txt", "must end in"), (mutagrad.ones(1), "graph.svg", "no graph"):
        with pytest.raises(ValueError, match=phrase):
            viz.save(tensor, tmp_path / name)
    with pytest.raises(FileNotFoundError, match="no folder"):
        viz.save(loop(1), tmp_path / "missing" / "graph.svg")
    assert [path.name for path in tmp_path.iterdir()] == ["graph.PNG"]
