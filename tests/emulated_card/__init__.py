"""A graphics card made of the CPU, on which the real CuPy runs where there is no GPU.

`driver.cpp` answers CuPy's calls to CUDA, `compiler.py` builds each kernel that CuPy generates with g++, and
`libraries.py` does the work of cuBLAS and Thrust in NumPy. So tests meet CuPy's own checks, casts and
kernels. They learn nothing about the real driver, cuBLAS, CUB, races between threads, or speed.
"""
