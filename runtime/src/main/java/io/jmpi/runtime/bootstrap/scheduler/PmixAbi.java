package io.jmpi.runtime.bootstrap.scheduler;

/** What jmpi needs of {@code pmix_common.h}, on 64-bit Linux. A test compares every field with the headers. */
final class PmixAbi {
    static final int PMIX_SUCCESS = 0;
    static final int PMIX_RANK_WILDCARD = -2;
    static final int PMIX_GLOBAL = 3;

    static final short PMIX_BOOL = 1;
    static final short PMIX_STRING = 3;
    static final short PMIX_UINT32 = 14;

    static final String PMIX_JOB_SIZE = "pmix.job.size";
    static final String PMIX_LOCAL_SIZE = "pmix.local.size";
    static final String PMIX_COLLECT_DATA = "pmix.collect";

    // pmix_proc_t
    static final long PROC_RANK = 256;
    static final long PROC_BYTES = 260;

    // pmix_value_t
    static final long VALUE_TYPE = 0;
    static final long VALUE_DATA = 8;
    static final long VALUE_BYTES = 32;

    // pmix_info_t
    static final long INFO_KEY = 0;
    static final long INFO_VALUE = 520;
    static final long INFO_BYTES = 552;

    private PmixAbi() {}
}
