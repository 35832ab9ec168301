package io.jmpi.ofi.provider;

/**
 * One way to reach peers through libfabric.
 *
 * @param name the name as users write it: {@code tcp} also for {@code tcp;ofi_rxm}
 * @param fabric the network, such as {@code 10.0.0.0/24}
 * @param domain the NIC or interface on that network
 */
public record Provider(String name, String fabric, String domain) {
    public static final String EFA = "efa";
    public static final String SHM = "shm";
    public static final String TCP = "tcp";

    /** The NIC's name as the kernel has it. EFA appends the type of endpoint to that. */
    public String nic() {
        return name.equals(EFA) ? domain.replaceFirst("-rdm$", "") : domain;
    }
}
