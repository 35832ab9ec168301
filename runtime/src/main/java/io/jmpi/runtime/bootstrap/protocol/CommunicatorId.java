package io.jmpi.runtime.bootstrap.protocol;

/** Names a communicator in its whole job: by the job's rank that is its rank 0, and that rank's context for it. */
public record CommunicatorId(int leader, long context) {}
