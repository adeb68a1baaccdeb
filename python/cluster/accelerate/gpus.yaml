# Several GPUs on one machine, with a copy of the model on each. --num_processes sets how many.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2
gpu_ids: all
