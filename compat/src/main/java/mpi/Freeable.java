package mpi;

/** An object that a program releases when it no longer needs it. */
public interface Freeable {
    /**
     * Releases the object, which must not be used afterwards.
     *
     * @throws MPIException if it cannot be released, for example because it is predefined
     */
    void free() throws MPIException;
}
