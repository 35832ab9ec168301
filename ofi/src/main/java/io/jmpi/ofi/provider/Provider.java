package io.jmpi.ofi.provider;

/**
 * One way to reach peers through libfabric.
 *
 * @param name the name as users write it: {@code tcp} also for {@code tcp;ofi_rxm}
 * @param fabric the network, such as {@code 10.0.0.0/24}
 * @param domain the card or interface on that network
 */
public record Provider(String name, String fabric, String domain) {}
