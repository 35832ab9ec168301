package io.jmpi;

/**
 * News of one worker, for the {@linkplain Rendezvous.Builder#listener listener} of a rendezvous. Each
 * {@link Kind#JOINED} is followed by one of {@link Kind#LEFT}, {@link Kind#FAILED} and {@link Kind#EXPELLED}, however
 * often the job admits new workers in between.
 *
 * @param workerId the worker's {@link Mpi#workerId}, or {@link #NO_ID}
 * @param cause why the worker failed or was expelled; empty for the other kinds
 * @param kind what has happened to the worker
 */
public record WorkerEvent(Kind kind, int workerId, String cause) {
    /** The id of a waiting worker that has not claimed one. */
    public static final int NO_ID = -1;

    /** What has become of the worker. */
    public enum Kind {
        /** It has called {@link Mpi#join}. This comes again if a job that it was to be in fails to form. */
        WAITING,
        /** It has got its first {@link Mpi}. */
        JOINED,
        /** It has closed its last {@link Mpi}, which it also does when an exception leaves its {@code try} block. */
        LEFT,
        /** It has died, fallen silent or reported an error, perhaps before it had joined. */
        FAILED,
        /** The driver or the other ranks have put it out of the job. Its process may still be running. */
        EXPELLED
    }
}
