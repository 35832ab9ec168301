/*
 * Prints what the headers make of each expression in abi-expressions.inc, one number per line.
 * AbiTest writes that file from the binding's own table.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/uio.h>

#include <rdma/fabric.h>
#include <rdma/fi_atomic.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_eq.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_ext.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>

#define member_size(type, member) sizeof(((type *) 0)->member)
#define PRINT(expression) printf("%lld\n", (long long) (expression));

int main(void)
{
#include "abi-expressions.inc"
    return 0;
}
