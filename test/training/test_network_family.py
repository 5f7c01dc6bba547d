import numpy as np
import pytest
import torch

from sonarseg_ros.cnn.description import Description
from sonarseg_ros.cnn.model import load_model
from sonarseg_ros.cnn.preprocessing import Grid
from sonarseg_ros.training import export as exporting
from sonarseg_ros.training.cost import count_flops, count_parameters
from sonarseg_ros.training.first_weights import load_resnet, set_first_weights
from sonarseg_ros.training.labelme import IGNORE
from sonarseg_ros.training.loss import segmentation_loss
from sonarseg_ros.training.networks import NETWORKS, Residual, onboard, tiny
from sonarseg_ros.training.recipes import RECIPES, Recipe

torch.set_num_threads(1)


@pytest.mark.parametrize(
    ("name", "shape"), [*((name, (43, 53)) for name in ("paper", "unet", "fcn", "pspnet")), ("onboard", (22, 27))]
)
@pytest.mark.parametrize("kernel", [3, 11])
def test_any_size_and_kernel(name, shape, kernel):
    assert NETWORKS[name](4, kernel).eval()(torch.zeros(1, 3, 43, 53)).shape == (1, 4, *shape)


def test_cost_against_the_formula_and_the_onboard_budget():
    layer = torch.nn.Conv2d(3, 8, 5, padding=2, bias=False)
    assert count_parameters(layer) == 3 * 8 * 25
    assert count_flops(layer, Grid()) == 2 * 3 * 8 * 25 * 216 * 240
    assert count_flops(onboard(5, 11), Grid()) <= 2e9


def test_the_papers_schedule():
    assert [RECIPES["paper"].rate_at(step) for step in (0, 5000)] == pytest.approx([0.01, 0.01 * 0.5**0.9])


def test_plain_loss_is_cross_entropy_and_ignored_pixels_teach_nothing():
    torch.manual_seed(0)
    logits, masks = torch.randn(2, 3, 8, 8, requires_grad=True), torch.randint(0, 3, (2, 8, 8))
    masks[:, :2] = IGNORE
    expected = torch.nn.functional.cross_entropy(logits, masks, ignore_index=IGNORE)
    assert segmentation_loss(logits, masks, RECIPES["paper"]).item() == pytest.approx(expected.item())
    segmentation_loss(logits, masks, Recipe()).backward()
    assert not logits.grad[:, :, :2].any() and logits.grad[:, :, 2:].all()


def test_resnet_weights_see_the_level_as_a_grey_picture():
    resnet = torch.nn.Module()
    resnet.conv1, resnet.bn1 = torch.nn.Conv2d(3, 64, 7, 2, 3, bias=False), torch.nn.BatchNorm2d(64)
    resnet.layer1 = torch.nn.Sequential(Residual(64, 64), Residual(64, 64))
    resnet.layer2 = torch.nn.Sequential(Residual(64, 128, 2), Residual(128, 128))
    network, features = onboard(2), torch.randn(1, 3, 32, 32)
    load_resnet(network, resnet.state_dict())
    x = resnet.bn1(resnet.conv1(features[:, :1].repeat(1, 3, 1, 1))).relu()
    expected = resnet.layer2(resnet.layer1[0](torch.nn.functional.max_pool2d(x, 3, 2, 1)))
    torch.testing.assert_close(torch.nn.Sequential(*network.detail)(features), expected, atol=1e-3, rtol=0)


def test_fine_tuning_starts_from_what_the_shipped_model_knows_of_each_name():
    network, features = onboard(3).eval(), torch.randn(1, 3, 128, 240)
    set_first_weights(network, Recipe(start="terrain"), ("shadow", "wreck", "water"))
    expected = load_model("terrain").network(features.numpy())[:, [4, 2]]
    np.testing.assert_allclose(network(features).detach()[:, [0, 2]], expected, atol=1e-2)


@pytest.mark.parametrize("name", ["paper", "onboard"])
def test_an_export_describes_itself_and_holds_every_weight(tmp_path, name):
    network, grid = NETWORKS[name](2, 5), Grid(43, 1, 34)
    assert exporting.export(network, Description(("a", "ü"), grid, name, 5), tmp_path / "m.onnx") < 1e-3
    found = load_model(tmp_path / "m.onnx").description
    assert found == Description(("a", "ü"), grid, name, 5, count_parameters(network), count_flops(network, grid))
    stored = exporting.read_weights(tmp_path / "m.onnx")
    for key, value in network.state_dict().items():
        if value.is_floating_point():
            torch.testing.assert_close(stored[key], value, atol=1e-3, rtol=0)


def test_an_export_that_differs_from_pytorch_is_refused_and_the_old_file_kept(tmp_path, monkeypatch):
    other = tiny(2).eval()
    other.head.bias.data[0] = 5
    graph = exporting.trace(other, 128, 240)
    monkeypatch.setattr(exporting, "trace", lambda *_: graph)
    (tmp_path / "m.onnx").write_text("old")
    with pytest.raises(ValueError, match="ONNX Runtime and PyTorch differ"):
        exporting.export(tiny(2), Description(("a", "b"), Grid(), "tiny", 7), tmp_path / "m.onnx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
