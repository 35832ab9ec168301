package mpi;

/** A version of the MPI standard, as {@link MPI#getVersion} returns it. */
public final class Version {
    private final int version;
    private final int subVersion;

    Version(int version, int subVersion) {
        this.version = version;
        this.subVersion = subVersion;
    }

    /**
     * Returns the major version.
     *
     * @return 3 for MPI 3.1
     */
    public int getVersion() {
        return version;
    }

    /**
     * Returns the minor version.
     *
     * @return 1 for MPI 3.1
     */
    public int getSubVersion() {
        return subVersion;
    }
}
