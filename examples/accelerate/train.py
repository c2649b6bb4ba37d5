"""Fits y = 2a - 3b + 0.5 under `accelerate launch`.

Each process has data for only some of the inputs, so none could find all the weights alone.
"""

import torch
from accelerate import Accelerator

TRUTH = torch.tensor([[2.0], [-3.0]])


def main() -> None:
    accelerator = Accelerator()
    line = torch.nn.Linear(2, 1)
    model, optimizer = accelerator.prepare(line, torch.optim.SGD(line.parameters(), lr=0.3))
    for _ in range(100):
        inputs = torch.zeros(256, 2)
        inputs[:, accelerator.process_index % 2] = torch.randn(256)
        targets = (inputs @ TRUTH + 0.5).to(accelerator.device)
        optimizer.zero_grad()
        accelerator.backward(torch.nn.functional.mse_loss(model(inputs.to(accelerator.device)), targets))
        optimizer.step()
    print(f"process {accelerator.process_index} of {accelerator.num_processes} ends with weights",
          *(f"{weight:.2f}" for weight in line.weight[0].tolist() + line.bias.tolist()))
    accelerator.end_training()


if __name__ == "__main__":
    main()
