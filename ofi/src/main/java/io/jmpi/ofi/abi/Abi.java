package io.jmpi.ofi.abi;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.foreign.Arena;

/**
 * Every number that the binding takes from a C header: the same on x86-64 and AArch64 Linux, and in every supported
 * libfabric that has it. A test turns this class into a C program and checks it against the headers, so keep all such
 * numbers here and give constants their C names.
 */
public final class Abi {
    /** Marks what older headers lack, and older libraries must never be given. */
    @Retention(RetentionPolicy.RUNTIME)
    @interface Since {
        int major();

        int minor();
    }

    /** What we allocate, zeroed, for any struct below. Structs grow at the tail from one release to the next. */
    public static final int STRUCT_ROOM = 512;

    public static final int SIZEOF_FI_CONTEXT2 = 64;
    public static final int SIZEOF_FI_CQ_MSG_ENTRY = 24;

    // Capabilities, modes and flags
    public static final long FI_MSG = 1L << 1;
    public static final long FI_RMA = 1L << 2;
    public static final long FI_TAGGED = 1L << 3;
    public static final long FI_ATOMIC = 1L << 4;
    public static final long FI_READ = 1L << 8;
    public static final long FI_WRITE = 1L << 9;
    public static final long FI_RECV = 1L << 10;
    public static final long FI_SEND = 1L << 11;
    public static final long FI_REMOTE_READ = 1L << 12;
    public static final long FI_REMOTE_WRITE = 1L << 13;
    public static final long FI_COMPLETION = 1L << 24;
    public static final long FI_DELIVERY_COMPLETE = 1L << 28;
    public static final long FI_HMEM = 1L << 47;
    public static final long FI_SOURCE = 1L << 57;
    public static final long FI_CONTEXT = 1L << 59;
    public static final long FI_CONTEXT2 = 1L << 52;
    public static final long FI_ORDER_SAS = 1L << 8;
    public static final long FI_ORDER_ATOMIC_RAR = 1L << 36;
    public static final long FI_ORDER_ATOMIC_RAW = 1L << 37;
    public static final long FI_ORDER_ATOMIC_WAR = 1L << 38;
    public static final long FI_ORDER_ATOMIC_WAW = 1L << 39;
    public static final long FI_ADDR_UNSPEC = -1;
    public static final int FI_MR_LOCAL = 1 << 2;
    public static final int FI_MR_VIRT_ADDR = 1 << 4;
    public static final int FI_MR_ALLOCATED = 1 << 5;
    public static final int FI_MR_PROV_KEY = 1 << 6;
    public static final int FI_MR_ENDPOINT = 1 << 9;
    public static final int FI_MR_HMEM = 1 << 10;

    @Since(major = 1, minor = 20)
    public static final long FI_MR_DMABUF = 1L << 40;

    // Enumerations
    public static final int FI_ADDR_STR = 9;
    public static final int FI_AV_TABLE = 2;
    public static final int FI_CQ_FORMAT_MSG = 2;
    static final int FI_ENABLE = 6;
    public static final int FI_EP_RDM = 3;
    public static final int FI_LINK_DOWN = 1;
    public static final int FI_BUS_PCI = 1;
    public static final int FI_PROGRESS_MANUAL = 2;
    public static final int FI_RM_ENABLED = 2;
    public static final int FI_THREAD_DOMAIN = 3;

    // Options of an endpoint
    public static final int FI_OPT_ENDPOINT = 0;

    @Since(major = 1, minor = 18)
    public static final int FI_OPT_CUDA_API_PERMITTED = 10;

    @Since(major = 1, minor = 18)
    public static final int FI_OPT_EFA_EMULATED_READ = -(0xefa << 16) + 1;

    @Since(major = 1, minor = 22)
    public static final int FI_OPT_MAX_RMA_SIZE = 14;

    @Since(major = 1, minor = 22)
    public static final int FI_OPT_INJECT_MSG_SIZE = 16;

    // The types of atomic operations
    public static final int FI_INT8 = 0;
    public static final int FI_UINT8 = 1;
    public static final int FI_INT16 = 2;
    public static final int FI_UINT16 = 3;
    public static final int FI_INT32 = 4;
    public static final int FI_UINT32 = 5;
    public static final int FI_INT64 = 6;
    public static final int FI_UINT64 = 7;
    public static final int FI_FLOAT = 8;
    public static final int FI_DOUBLE = 9;

    // Their operators
    public static final int FI_MIN = 0;
    public static final int FI_MAX = 1;
    public static final int FI_SUM = 2;
    public static final int FI_PROD = 3;
    public static final int FI_LOR = 4;
    public static final int FI_LAND = 5;
    public static final int FI_BOR = 6;
    public static final int FI_BAND = 7;
    public static final int FI_LXOR = 8;
    public static final int FI_BXOR = 9;
    public static final int FI_ATOMIC_READ = 10;
    public static final int FI_ATOMIC_WRITE = 11;
    public static final int FI_CSWAP = 12;

    // Error numbers
    public static final int FI_EPERM = 1;
    public static final int FI_EAGAIN = 11;
    public static final int FI_ENOMEM = 12;
    public static final int FI_ENOSPC = 28;
    public static final int FI_ENOSYS = 38;
    public static final int FI_ENODATA = 61;
    public static final int FI_EMSGSIZE = 90;
    public static final int FI_EOPNOTSUPP = 95;
    public static final int FI_ECANCELED = 125;
    public static final int FI_EOPBADSTATE = 258;
    public static final int FI_EAVAIL = 259;
    public static final int FI_ENOKEY = 266;

    // The C library
    public static final int EINTR = 4;
    public static final int LOCK_EX = 2;
    public static final int LOCK_NB = 4;
    public static final int LOCK_UN = 8;
    public static final int RLIMIT_MEMLOCK = 8;
    static final int SIGINT = 2;
    static final int SIGILL = 4;
    static final int SIGABRT = 6;
    static final int SIGBUS = 7;
    static final int SIGFPE = 8;
    static final int SIGSEGV = 11;
    static final int SIGTERM = 15;

    public static final Field INFO_NEXT = word("fi_info", "next", 0);
    public static final Field INFO_CAPS = word("fi_info", "caps", 8);
    public static final Field INFO_MODE = word("fi_info", "mode", 16);
    public static final Field INFO_ADDR_FORMAT = integer("fi_info", "addr_format", 24);
    public static final Field INFO_TX_ATTR = word("fi_info", "tx_attr", 72);
    public static final Field INFO_RX_ATTR = word("fi_info", "rx_attr", 80);
    public static final Field INFO_EP_ATTR = word("fi_info", "ep_attr", 88);
    public static final Field INFO_DOMAIN_ATTR = word("fi_info", "domain_attr", 96);
    public static final Field INFO_FABRIC_ATTR = word("fi_info", "fabric_attr", 104);

    public static final Field INFO_NIC = word("fi_info", "nic", 112);
    public static final Field NIC_BUS_ATTR = word("fid_nic", "bus_attr", 32);
    public static final Field NIC_LINK_ATTR = word("fid_nic", "link_attr", 40);
    public static final Field BUS_ATTR_TYPE = integer("fi_bus_attr", "bus_type", 0);
    public static final Field BUS_ATTR_PCI_DOMAIN =
            new Field("struct fi_bus_attr", "attr.pci.domain_id", 4, Short.BYTES);
    public static final Field BUS_ATTR_PCI_BUS = new Field("struct fi_bus_attr", "attr.pci.bus_id", 6, Byte.BYTES);
    public static final Field BUS_ATTR_PCI_DEVICE =
            new Field("struct fi_bus_attr", "attr.pci.device_id", 7, Byte.BYTES);
    public static final Field LINK_ATTR_STATE = integer("fi_link_attr", "state", 24);

    public static final Field TX_ATTR_OP_FLAGS = word("fi_tx_attr", "op_flags", 16);
    public static final Field TX_ATTR_MSG_ORDER = word("fi_tx_attr", "msg_order", 24);
    public static final Field TX_ATTR_INJECT_SIZE = word("fi_tx_attr", "inject_size", 40);
    public static final Field TX_ATTR_SIZE = word("fi_tx_attr", "size", 48);

    public static final Field RX_ATTR_MSG_ORDER = word("fi_rx_attr", "msg_order", 24);
    public static final Field RX_ATTR_SIZE = word("fi_rx_attr", "size", 48);

    public static final Field EP_ATTR_TYPE = integer("fi_ep_attr", "type", 0);
    public static final Field EP_ATTR_MAX_MSG_SIZE = word("fi_ep_attr", "max_msg_size", 16);

    public static final Field DOMAIN_ATTR_NAME = word("fi_domain_attr", "name", 8);
    public static final Field DOMAIN_ATTR_THREADING = integer("fi_domain_attr", "threading", 16);
    public static final Field DOMAIN_ATTR_CONTROL_PROGRESS = integer("fi_domain_attr", "control_progress", 20);
    public static final Field DOMAIN_ATTR_DATA_PROGRESS = integer("fi_domain_attr", "data_progress", 24);
    public static final Field DOMAIN_ATTR_RESOURCE_MGMT = integer("fi_domain_attr", "resource_mgmt", 28);
    public static final Field DOMAIN_ATTR_AV_TYPE = integer("fi_domain_attr", "av_type", 32);
    public static final Field DOMAIN_ATTR_MR_MODE = integer("fi_domain_attr", "mr_mode", 36);
    public static final Field DOMAIN_ATTR_MR_KEY_SIZE = word("fi_domain_attr", "mr_key_size", 40);

    public static final Field FABRIC_ATTR_NAME = word("fi_fabric_attr", "name", 8);
    public static final Field FABRIC_ATTR_PROV_NAME = word("fi_fabric_attr", "prov_name", 16);

    public static final Field AV_ATTR_TYPE = integer("fi_av_attr", "type", 0);

    public static final Field CQ_ATTR_SIZE = word("fi_cq_attr", "size", 0);
    public static final Field CQ_ATTR_FORMAT = integer("fi_cq_attr", "format", 16);

    public static final Field MR_ATTR_IOV = word("fi_mr_attr", "mr_iov", 0);
    public static final Field MR_ATTR_IOV_COUNT = word("fi_mr_attr", "iov_count", 8);
    public static final Field MR_ATTR_ACCESS = word("fi_mr_attr", "access", 16);
    public static final Field MR_ATTR_REQUESTED_KEY = word("fi_mr_attr", "requested_key", 32);
    public static final Field MR_ATTR_IFACE = integer("fi_mr_attr", "iface", 64);
    public static final Field MR_ATTR_DEVICE = word("fi_mr_attr", "device", 72);

    @Since(major = 1, minor = 20)
    public static final Field MR_ATTR_DMABUF = word("fi_mr_attr", "dmabuf", 0);

    @Since(major = 1, minor = 20)
    public static final Field DMABUF_FD = integer("fi_mr_dmabuf", "fd", 0);

    @Since(major = 1, minor = 20)
    public static final Field DMABUF_OFFSET = word("fi_mr_dmabuf", "offset", 8);

    @Since(major = 1, minor = 20)
    public static final Field DMABUF_LEN = word("fi_mr_dmabuf", "len", 16);

    @Since(major = 1, minor = 20)
    public static final Field DMABUF_BASE_ADDR = word("fi_mr_dmabuf", "base_addr", 24);

    public static final Field CQ_ENTRY_CONTEXT = word("fi_cq_msg_entry", "op_context", 0);
    public static final Field CQ_ENTRY_LEN = word("fi_cq_msg_entry", "len", 16);

    public static final Field CQ_ERROR_CONTEXT = word("fi_cq_err_entry", "op_context", 0);
    public static final Field CQ_ERROR_ERR = integer("fi_cq_err_entry", "err", 56);
    public static final Field CQ_ERROR_PROV_ERRNO = integer("fi_cq_err_entry", "prov_errno", 60);
    public static final Field CQ_ERROR_ERR_DATA = word("fi_cq_err_entry", "err_data", 64);
    public static final Field CQ_ERROR_ERR_DATA_SIZE = word("fi_cq_err_entry", "err_data_size", 72);

    public static final Field EQ_ERROR_ERR = integer("fi_eq_err_entry", "err", 24);
    public static final Field EQ_ERROR_PROV_ERRNO = integer("fi_eq_err_entry", "prov_errno", 28);

    static final Field FID_OPS = word("fid", "ops", 16);

    public static final Field FABRIC_OPS = word("fid_fabric", "ops", 24);

    public static final Field DOMAIN_OPS = word("fid_domain", "ops", 24);
    public static final Field DOMAIN_MR = word("fid_domain", "mr", 32);

    public static final Field AV_OPS = word("fid_av", "ops", 24);

    public static final Field CQ_OPS = word("fid_cq", "ops", 24);

    public static final Field EQ_OPS = word("fid_eq", "ops", 24);
    public static final Field MR_MEM_DESC = word("fid_mr", "mem_desc", 24);
    public static final Field MR_KEY = word("fid_mr", "key", 32);

    public static final Field EP_OPS = word("fid_ep", "ops", 24);
    public static final Field EP_CM = word("fid_ep", "cm", 32);
    public static final Field EP_MSG = word("fid_ep", "msg", 40);
    public static final Field EP_RMA = word("fid_ep", "rma", 48);
    public static final Field EP_TAGGED = word("fid_ep", "tagged", 56);
    public static final Field EP_ATOMIC = word("fid_ep", "atomic", 64);

    static final Field OPS_CLOSE = word("fi_ops", "close", 8);
    static final Field OPS_BIND = word("fi_ops", "bind", 16);
    static final Field OPS_CONTROL = word("fi_ops", "control", 24);

    public static final Field OPS_FABRIC_DOMAIN = word("fi_ops_fabric", "domain", 8);

    public static final Field OPS_FABRIC_EQ_OPEN = word("fi_ops_fabric", "eq_open", 24);
    public static final Field OPS_EQ_READERR = word("fi_ops_eq", "readerr", 16);
    public static final Field OPS_DOMAIN_AV_OPEN = word("fi_ops_domain", "av_open", 8);
    public static final Field OPS_DOMAIN_CQ_OPEN = word("fi_ops_domain", "cq_open", 16);
    public static final Field OPS_DOMAIN_ENDPOINT = word("fi_ops_domain", "endpoint", 24);

    public static final Field OPS_MR_REGATTR = word("fi_ops_mr", "regattr", 24);

    public static final Field OPS_AV_INSERT = word("fi_ops_av", "insert", 8);

    public static final Field OPS_AV_REMOVE = word("fi_ops_av", "remove", 32);
    public static final Field OPS_CQ_READ = word("fi_ops_cq", "read", 8);
    public static final Field OPS_CQ_READERR = word("fi_ops_cq", "readerr", 24);
    public static final Field OPS_CQ_STRERROR = word("fi_ops_cq", "strerror", 56);

    public static final Field OPS_EP_CANCEL = word("fi_ops_ep", "cancel", 8);
    public static final Field OPS_EP_GETOPT = word("fi_ops_ep", "getopt", 16);

    public static final Field OPS_EP_SETOPT = word("fi_ops_ep", "setopt", 24);
    public static final Field OPS_CM_SETNAME = word("fi_ops_cm", "setname", 8);
    public static final Field OPS_CM_GETNAME = word("fi_ops_cm", "getname", 16);

    public static final Field OPS_MSG_RECV = word("fi_ops_msg", "recv", 8);
    public static final Field OPS_MSG_SEND = word("fi_ops_msg", "send", 32);
    public static final Field OPS_MSG_INJECT = word("fi_ops_msg", "inject", 56);

    public static final Field OPS_TAGGED_RECV = word("fi_ops_tagged", "recv", 8);
    public static final Field OPS_TAGGED_SEND = word("fi_ops_tagged", "send", 32);

    public static final Field OPS_RMA_READMSG = word("fi_ops_rma", "readmsg", 24);
    public static final Field OPS_RMA_WRITEMSG = word("fi_ops_rma", "writemsg", 48);

    public static final Field OPS_ATOMIC_WRITEMSG = word("fi_ops_atomic", "writemsg", 24);
    public static final Field OPS_ATOMIC_READWRITEMSG = word("fi_ops_atomic", "readwritemsg", 56);
    public static final Field OPS_ATOMIC_COMPWRITEMSG = word("fi_ops_atomic", "compwritemsg", 80);
    public static final Field OPS_ATOMIC_WRITEVALID = word("fi_ops_atomic", "writevalid", 88);
    public static final Field OPS_ATOMIC_READWRITEVALID = word("fi_ops_atomic", "readwritevalid", 96);
    public static final Field OPS_ATOMIC_COMPWRITEVALID = word("fi_ops_atomic", "compwritevalid", 104);

    public static final Field MSG_RMA_MSG_IOV = word("fi_msg_rma", "msg_iov", 0);
    public static final Field MSG_RMA_DESC = word("fi_msg_rma", "desc", 8);
    public static final Field MSG_RMA_IOV_COUNT = word("fi_msg_rma", "iov_count", 16);
    public static final Field MSG_RMA_ADDR = word("fi_msg_rma", "addr", 24);
    public static final Field MSG_RMA_RMA_IOV = word("fi_msg_rma", "rma_iov", 32);
    public static final Field MSG_RMA_RMA_IOV_COUNT = word("fi_msg_rma", "rma_iov_count", 40);
    public static final Field MSG_RMA_CONTEXT = word("fi_msg_rma", "context", 48);

    public static final Field MSG_ATOMIC_MSG_IOV = word("fi_msg_atomic", "msg_iov", 0);
    public static final Field MSG_ATOMIC_DESC = word("fi_msg_atomic", "desc", 8);
    public static final Field MSG_ATOMIC_IOV_COUNT = word("fi_msg_atomic", "iov_count", 16);
    public static final Field MSG_ATOMIC_ADDR = word("fi_msg_atomic", "addr", 24);
    public static final Field MSG_ATOMIC_RMA_IOV = word("fi_msg_atomic", "rma_iov", 32);
    public static final Field MSG_ATOMIC_RMA_IOV_COUNT = word("fi_msg_atomic", "rma_iov_count", 40);
    public static final Field MSG_ATOMIC_DATATYPE = integer("fi_msg_atomic", "datatype", 48);
    public static final Field MSG_ATOMIC_OP = integer("fi_msg_atomic", "op", 52);
    public static final Field MSG_ATOMIC_CONTEXT = word("fi_msg_atomic", "context", 56);

    public static final Field RMA_IOV_ADDR = word("fi_rma_iov", "addr", 0);
    public static final Field RMA_IOV_LEN = word("fi_rma_iov", "len", 8);
    public static final Field RMA_IOV_KEY = word("fi_rma_iov", "key", 16);

    public static final Field RMA_IOC_ADDR = word("fi_rma_ioc", "addr", 0);
    public static final Field RMA_IOC_COUNT = word("fi_rma_ioc", "count", 8);
    public static final Field RMA_IOC_KEY = word("fi_rma_ioc", "key", 16);

    public static final Field IOC_ADDR = word("fi_ioc", "addr", 0);
    public static final Field IOC_COUNT = word("fi_ioc", "count", 8);

    public static final Field IOVEC_BASE = word("iovec", "iov_base", 0);
    public static final Field IOVEC_LEN = word("iovec", "iov_len", 8);

    public static final Field RLIMIT_CURRENT = word("rlimit", "rlim_cur", 0);

    static final Field SIGACTION_HANDLER = word("sigaction", "sa_handler", 0);

    private Abi() {}

    /** Returns the address of zeroed room for any of these structs. */
    public static long struct(Arena arena) {
        return arena.allocate(STRUCT_ROOM, Long.BYTES).address();
    }

    private static Field word(String struct, String member, int offset) {
        return new Field("struct " + struct, member, offset, Long.BYTES);
    }

    private static Field integer(String struct, String member, int offset) {
        return new Field("struct " + struct, member, offset, Integer.BYTES);
    }
}
