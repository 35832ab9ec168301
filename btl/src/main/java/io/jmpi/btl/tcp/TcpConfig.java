package io.jmpi.btl.tcp;

import io.jmpi.sys.Secret;
import java.net.InetAddress;
import java.time.Duration;

/**
 * Settings of the socket transport.
 *
 * @param address the one address that this rank listens on, and gives to its peers
 * @param secret the same on all ranks of the job, and on no others
 * @param limit how long a peer may take to answer, or its host may stay silent. Zero means no limit
 * @param threadName for the thread that wakes sleepers
 */
public record TcpConfig(InetAddress address, Secret secret, Duration limit, String threadName) {}
