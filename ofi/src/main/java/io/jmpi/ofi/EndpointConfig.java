package io.jmpi.ofi;

import org.jspecify.annotations.Nullable;

/**
 * What to open an endpoint on.
 *
 * @param provider a provider's name, or null for the best one
 * @param loopbackOnly whether providers that use IP sockets bind and listen on 127.0.0.1 alone
 * @param jobId the job whose ranks are the peers. The shm provider's files in {@code /dev/shm} start with {@code
 *     jmpi-}, this id in 16 hexadecimal digits and a dash, so that those of a killed job can be found
 */
public record EndpointConfig(@Nullable String provider, boolean loopbackOnly, long jobId) {}
