#!/bin/bash
#SBATCH --job-name=train
#SBATCH --partition=grete:shared
#SBATCH --gpus=a100:2
#SBATCH --cpus-per-task=4
#SBATCH --time=2:00:00
#SBATCH --output=logs/%x-%j.out

echo "Training on $(hostname) with GPUs $CUDA_VISIBLE_DEVICES"
for epoch in $(seq 120); do
  echo "epoch $epoch  loss 0.$((9000 / epoch + 100))"
  sleep 5
done
