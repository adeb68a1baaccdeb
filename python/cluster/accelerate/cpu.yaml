# Two processes on a machine with no GPU, to try the folder out. Accelerate starts several processes without MPI only
# under MULTI_GPU; train.py finds no GPU, and so joins them with gloo.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2
