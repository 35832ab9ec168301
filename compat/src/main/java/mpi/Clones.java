package mpi;

/** {@code clone} is {@code dup} without a checked exception. */
final class Clones {
    /** A {@code dup} method. */
    interface Duplication<T> {
        T dup() throws MPIException;
    }

    private Clones() {}

    static <T> T of(Duplication<T> duplication) {
        try {
            return duplication.dup();
        } catch (MPIException e) {
            throw new IllegalStateException(e.getMessage(), e);
        }
    }
}
