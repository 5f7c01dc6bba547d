"""Cross-entropy and soft IoU, taken on the network's own grid of scores."""

from torch import Tensor, arange, nn

from sonarseg_ros.training.recipes import Recipe


def segmentation_loss(logits: Tensor, masks: Tensor, recipe: Recipe) -> Tensor:
    classes = arange(logits.shape[1], device=logits.device)[:, None, None]
    # Each cell's share of each class. Ignored pixels match no class, and so weigh nothing.
    truth = nn.functional.adaptive_avg_pool2d((masks[:, None] == classes).float(), (logits.shape[2], logits.shape[3]))
    truth[:, 0] *= recipe.background_weight
    log_chances = logits.contiguous().log_softmax(1)
    entropy = -(truth * log_chances).sum() / truth.sum().clamp(min=1)
    chances = log_chances.exp()
    shared = (chances * truth).sum((0, 2, 3))
    either = (chances * truth.sum(1, keepdim=True) + truth).sum((0, 2, 3)) - shared
    return entropy + recipe.overlap_loss * (1 - (shared + 1) / (either + 1)).mean()
