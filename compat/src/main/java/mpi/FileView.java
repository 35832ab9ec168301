package mpi;

/** Describes the parts of a file that a rank sees. It holds the arguments of {@link File#setView}. */
public final class FileView {
    private final long disp;
    private final Datatype etype;
    private final Datatype filetype;
    private final String datarep;

    /**
     * Makes a description, without changing any file.
     *
     * @param disp where the view starts, in bytes
     * @param etype the elementary type
     * @param filetype the pattern that repeats through the file
     * @param datarep the name of the data representation
     */
    public FileView(long disp, Datatype etype, Datatype filetype, String datarep) {
        this.disp = disp;
        this.etype = etype;
        this.filetype = filetype;
        this.datarep = datarep;
    }

    /**
     * Tells where the view starts.
     *
     * @return the number of bytes from the start of the file
     */
    public long getDisp() {
        return disp;
    }

    /**
     * Returns the elementary type.
     *
     * @return the datatype that is the unit of offsets
     */
    public Datatype getEType() {
        return etype;
    }

    /**
     * Returns the file type.
     *
     * @return the pattern that repeats through the file
     */
    public Datatype getFileType() {
        return filetype;
    }

    /**
     * Tells how values are stored.
     *
     * @return the name of the data representation, such as {@code "native"}
     */
    public String getDataRep() {
        return datarep;
    }
}
