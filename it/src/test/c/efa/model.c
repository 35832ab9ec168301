/* The one thing that differs from build to build: the provider asks for it once, as it loads. */
#include <stdbool.h>

const bool has_rdma = HAS_RDMA;
