"""Routes support tickets to teams from their token embeddings; unsure ones go to manual triage.

host-sync: keep the predictions on the GPU and read them all back once, not ticket by ticket.
pageable-copy: keep the embeddings in pinned memory and upload them without blocking.
"""

import sys
import time

import torch
from torch import nn

CURES = set(sys.argv[1:])
BATCHES, BATCH, TOKENS, WIDTH, HIDDEN, DEPTH = 20, 160, 48, 512, 4096, 4
TEAMS, TRIAGE, MIN_CONFIDENCE = 12, 12, 0.1875


class Router(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(WIDTH), nn.Linear(WIDTH, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, WIDTH)
            )
            for _ in range(DEPTH)
        )
        self.norm = nn.LayerNorm(WIDTH)
        self.head = nn.Linear(WIDTH, TEAMS)

    def forward(self, tokens):
        for block in self.blocks:
            tokens = tokens + block(tokens)
        return self.head(self.norm(tokens.mean(dim=1)))


def load_embeddings():
    """Stands in for the upstream encoder's output, which arrives in host memory."""
    batches = []
    for _ in range(BATCHES):
        batch = torch.randn(BATCH, TOKENS, WIDTH, device="cuda", dtype=torch.bfloat16)
        host = torch.empty(batch.shape, dtype=batch.dtype, pin_memory="pageable-copy" in CURES)
        batches.append(host.copy_(batch))
    return batches


def predict(model, batch):
    if "pageable-copy" in CURES:
        tokens = batch.to("cuda", non_blocking=True)
    else:
        tokens = batch.to("cuda")  # slow: pageable-copy
    return model(tokens).float().softmax(dim=1).max(dim=1)


def route(model, batches):
    inboxes = [[] for _ in range(TEAMS + 1)]
    if "host-sync" in CURES:
        choices = []
        for batch in batches:
            confidence, team = predict(model, batch)
            choices.append(team.masked_fill(confidence < MIN_CONFIDENCE, TRIAGE))
        for ticket, choice in enumerate(torch.cat(choices).tolist()):
            inboxes[choice].append(ticket)
        return inboxes

    for number, batch in enumerate(batches):
        confidence, team = predict(model, batch)
        for row in range(len(batch)):
            choice = team[row].item()  # slow: host-sync
            if confidence[row] < MIN_CONFIDENCE:  # slow: host-sync
                choice = TRIAGE
            inboxes[choice].append(number * BATCH + row)
    return inboxes


@torch.inference_mode()
def main():
    torch.manual_seed(0)
    with torch.device("cuda"):
        model = Router()
    model = model.bfloat16().eval()
    batches = load_embeddings()
    route(model, batches[:3])
    torch.cuda.synchronize()

    start = time.perf_counter()
    inboxes = route(model, batches)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    print("tickets per inbox", [len(inbox) for inbox in inboxes])
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
