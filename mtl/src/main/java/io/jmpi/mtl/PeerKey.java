package io.jmpi.mtl;

/** Names a rank among all jobs. */
public record PeerKey(long job, int rank) {}
