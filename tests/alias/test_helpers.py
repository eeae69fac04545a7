"""What companions need beyond tensors: `hub`, storages from files, and the TensorBoard writer."""

import hashlib
import io
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import PIL.Image
import pytest
import torch as pytorch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import mutagrad
from mutagrad.utils.tensorboard import SummaryWriter


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A server's address, the file that it gives for any path, and the paths asked for. /short* breaks off."""
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    file, asked = io.BytesIO(), []
    pytorch.save({"w": pytorch.arange(3.0)}, file)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Length", file.tell())
            self.end_headers()
            self.wfile.write(file.getvalue()[: 100 if self.path.startswith("/short") else None])

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}", file.getvalue(), asked
        server.shutdown()


def test_weights_are_downloaded_once_into_pytorchs_cache(served):
    address, content, asked = served
    url = f"{address}/net-{hashlib.sha256(content).hexdigest()[:8]}.pth"
    for torch in mutagrad, mutagrad, pytorch:
        assert torch.hub.load_state_dict_from_url(url, check_hash=True)["w"].tolist() == [0, 1, 2]
    assert len(asked) == 1


@pytest.mark.parametrize(("name", "message"), [("net-0123abcd.pth", "invalid hash"), ("short.pth", "after 100 of")])
def test_a_bad_download_leaves_nothing(served, tmp_path, name, message):
    with pytest.raises((RuntimeError, OSError), match=message):
        mutagrad.hub.load_state_dict_from_url(f"{served[0]}/{name}", check_hash=True, progress=False)
    assert not list((tmp_path / "hub/checkpoints").iterdir())


def test_weights_that_were_zipped(served, tmp_path):
    with zipfile.ZipFile(tmp_path / "net.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("net.pth", served[1])
    assert mutagrad.hub.load_state_dict_from_url(f"{served[0]}/net.zip", tmp_path)["w"].tolist() == [0, 1, 2]


@pytest.mark.parametrize("shared", [False, True])
def test_a_storage_from_a_file(torch, tmp_path, shared):
    path = tmp_path / "bytes"
    path.write_bytes(np.arange(1000, dtype=np.int16).tobytes())
    storage = torch.UntypedStorage.from_file(str(path), shared, 2000)
    part = torch.asarray(storage[2:8], dtype=torch.int16)
    part[0] = 9
    assert part.tolist() == [9, 2, 3] and storage[2] == 9 and 2000 < sys.getsizeof(storage) < 2200
    assert path.read_bytes()[2] == (9 if shared else 1)


def test_tensor_split_takes_its_cuts_by_either_name(torch):
    x = torch.arange(5)
    assert [len(part) for part in (*torch.tensor_split(x, indices=(-1,)), *x.tensor_split(sections=2))] == [4, 1, 3, 2]


def test_tensorboard_reads_what_is_written(tmp_path):
    model = mutagrad.nn.Sequential(mutagrad.nn.Linear(2, 3), mutagrad.nn.BatchNorm1d(3))
    image = mutagrad.zeros(3, 4, 5)
    image[0] = 1
    with SummaryWriter(tmp_path) as writer:
        writer.add_scalar("loss", mutagrad.tensor(0.5, requires_grad=True) * 3, global_step=mutagrad.tensor(7))
        writer.add_scalars("both", {"a": mutagrad.tensor(2, dtype=mutagrad.bfloat16)}, 1)
        writer.add_histogram("weight", model[0].weight, 0)
        writer.add_image("image", image)
        writer.add_text("note", "text")
        writer.add_graph(model, mutagrad.ones(4, 2))
        writer.add_hparams({"lr": mutagrad.tensor(0.5)}, {"score": mutagrad.tensor(3)}, run_name="run")
        writer.add_embedding(model[0].weight, metadata=mutagrad.arange(3), label_img=mutagrad.rand(3, 3, 4, 4))
    events, both, run = (EventAccumulator(str(tmp_path / name)).Reload() for name in ("", "both_a", "run"))
    assert [(event.step, event.value) for event in events.Scalars("loss")] == [(7, 1.5)]
    assert both.Scalars("both")[0].value == 2 and run.Scalars("score")[0].value == 3
    assert run.PluginTagToContent("hparams") and events.Histograms("weight")[0].histogram_value.num == 6
    picture = PIL.Image.open(io.BytesIO(events.Images("image")[0].encoded_image_string))
    assert picture.size == (5, 4) and picture.getpixel((0, 0)) == (255, 0, 0)
    nodes = {node.name: node for node in events.Graph().node}
    assert {"0/weight", "1/bias"} < set(nodes) and all(set(node.input) < set(nodes) for node in nodes.values())
    assert model.training and model[1].num_batches_tracked == 0
    assert (tmp_path / "00000/default/metadata.tsv").read_text().split() == ["0", "1", "2"]


def test_no_event_is_lost_and_no_tag_is_changed(tmp_path):
    first, second = SummaryWriter(tmp_path), SummaryWriter(tmp_path)
    for step in range(200):
        first.add_scalar("loss (+)", step, step)
    second.add_scalar(tag="loss (-)", scalar_value=1)
    second.close()
    second.add_histogram("a b", mutagrad.ones(2))
    second.add_images("c d", mutagrad.ones(1, 3, 2, 2))
    first.flush()
    events = EventAccumulator(str(tmp_path)).Reload()
    assert len(events.Scalars("loss (+)")) == 200 and len(events.Scalars("loss (-)")) == 1
    assert (events.Tags()["histograms"], events.Tags()["images"]) == (["a b"], ["c d"])


def test_a_resumed_run_purges_later_steps(tmp_path):
    for steps, purge_step in (range(5), None), ([3], 3):
        with SummaryWriter(tmp_path / "run", purge_step=purge_step) as writer:
            for step in steps:
                writer.add_scalar("loss", step, step)
    assert [event.step for event in EventAccumulator(str(tmp_path / "run")).Reload().Scalars("loss")] == [0, 1, 2, 3]
