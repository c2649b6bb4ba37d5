"""Fits y = 2a - 3b + 0.5 with DeepSpeed, whose ZeRO stage 1 splits the optimizer's state among the processes.

Each process has data for only some of the inputs, so none could find all the weights alone.
"""

import deepspeed
import torch

TRUTH = torch.tensor([[2.0], [-3.0]])
BATCH = 256
CONFIG = {"train_micro_batch_size_per_gpu": BATCH, "zero_optimization": {"stage": 1}, "steps_per_print": 100}


def main() -> None:
    deepspeed.init_distributed()
    rank, world = torch.distributed.get_rank(), torch.distributed.get_world_size()
    line = torch.nn.Linear(2, 1)
    engine, *_ = deepspeed.initialize(model=line, optimizer=torch.optim.Adam(line.parameters(), lr=0.1), config=CONFIG)
    for _ in range(300):
        inputs = torch.zeros(BATCH, 2)
        inputs[:, rank % 2] = torch.randn(BATCH)
        targets = (inputs @ TRUTH + 0.5).to(engine.device)
        engine.backward(torch.nn.functional.mse_loss(engine(inputs.to(engine.device)), targets))
        engine.step()
    print(f"process {rank} of {world} ends with weights",
          *(f"{weight:.2f}" for weight in line.weight[0].tolist() + line.bias.tolist()))
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main()
