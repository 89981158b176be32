"""Raw kernels run from their own source, on the host shim."""


class RawModule:
    def __init__(self, *, code, options):
        self._source = code

    def get_function(self, name):
        from tests.forest.host_kernels import launch

        def kernel(grid, block, arguments, shared_mem=0):
            [threads], [fields] = block, arguments
            launch(self._source, name, grid, threads, fields, shared_mem)

        return kernel
