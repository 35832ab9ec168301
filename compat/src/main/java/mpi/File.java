package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_FILE;

import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.comm.CallCheck;
import io.jmpi.compat.comm.ClosingWait;
import io.jmpi.compat.file.FileLayout;
import io.jmpi.compat.file.OpenFile;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A file that the ranks of a communicator have opened together. All of them must find it under the same name.
 *
 * {@snippet :
 * int rank = MPI.COMM_WORLD.getRank();
 * double[] mine = new double[100];
 * File file = new File(MPI.COMM_WORLD, "result.bin", MPI.MODE_CREATE | MPI.MODE_WRONLY);
 * file.setView(0, MPI.DOUBLE, MPI.DOUBLE, "native"); // Offsets now count doubles.
 * file.writeAtAll(rank * 100L, mine, 100, MPI.DOUBLE);
 * file.close();
 * }
 *
 * <p>A rank's <em>view</em> says which parts of the file it sees, and its <em>elementary type</em> is the unit of
 * offsets. At first, each rank sees the whole file as bytes. An access starts at a given offset, at the rank's own file
 * pointer, or at a pointer that all ranks share. An access moves the pointer that it uses.
 *
 * <p>All ranks must call the methods that have {@code All} or {@code Ordered} in their names. Every access has moved
 * its data when its call returns, even a nonblocking one. A collective access is complete once all ranks have moved
 * theirs. Only one access at a time may be between its {@code Begin} and its {@code End}.
 *
 * <table class="striped">
 * <caption>Parameters, results and exceptions of the reads and writes</caption>
 * <tr><th>Name<th>Meaning
 * <tr><td>{@code offset}<td>Where the access starts, in elementary types of the view; 0 or more.
 * <tr><td>{@code buf}<td>The memory to read into or to write from, as for {@link Comm}. The {@code End} methods ignore
 *     it.
 * <tr><td>{@code count}<td>The number of elements; 0 or more.
 * <tr><td>{@code type}<td>The datatype of the elements in memory.
 * <tr><td>{@link Status}<td>Says how much was transferred, which is less than {@code count} if a read reaches the end
 *     of the file.
 * <tr><td>{@link Request}<td>Yields that status when you wait for it.
 * <tr><td>{@link MPIException}<td>Reports a closed file, a wrong argument, an access that the mode forbids, or an error
 *     of the file system. It is thrown unless you give the file another error handler.
 * </table>
 */
public final class File extends FileAccessCalls {
    private final Map<String, String> hints = new ConcurrentHashMap<>();
    private volatile @Nullable OpenFile file;
    private volatile FileView view = new FileView(0, MPI.BYTE, MPI.BYTE, "native");

    /**
     * Opens a file ({@code MPI_File_open}). All ranks must make this call.
     *
     * @param comm the ranks that open it, which must be an intracommunicator
     * @param filename the path of the file
     * @param amode {@link MPI#MODE_RDONLY}, {@link MPI#MODE_WRONLY} or {@link MPI#MODE_RDWR}, combined with any further
     *     modes such as {@link MPI#MODE_CREATE}
     * @throws MPIException if the mode is not valid, or the file cannot be opened
     */
    public File(Comm comm, String filename, int amode) throws MPIException {
        this(comm, filename, amode, null);
    }

    /**
     * Opens a file ({@code MPI_File_open}). All ranks must make this call.
     *
     * @param comm the ranks that open it, which must be an intracommunicator
     * @param filename the path of the file
     * @param amode {@link MPI#MODE_RDONLY}, {@link MPI#MODE_WRONLY} or {@link MPI#MODE_RDWR}, combined with any further
     *     modes such as {@link MPI#MODE_CREATE}
     * @param info hints, which have no effect; may be null
     * @throws MPIException if the mode is not valid, or the file cannot be opened
     */
    public File(Comm comm, String filename, int amode, @Nullable Info info) throws MPIException {
        this.file = errors.call(() -> OpenFile.open(Comm.handleOf(comm).intraFor("a File"), filename, amode));
        hints.putAll(Info.hintsOf(info));
    }

    /**
     * Closes the file ({@code MPI_File_close}). All ranks must make this call. In a {@code finally} block that an
     * exception is passing through, it waits at most 5 seconds for the other ranks, and throws nothing.
     *
     * @throws MPIException if the file is closed, an argument is not valid, or the operation fails
     */
    public void close() throws MPIException {
        errors.run(() -> {
            OpenFile open = file();
            ClosingWait wait = new ClosingWait(File.class, "File.close");
            wait.run(() -> {
                MpiError.checkNotInterrupted("close");
                wait.await(CallCheck.start(open.ranks, "close"));
            });
            file = null;
            wait.run(wait.hasGivenUp() ? open::closeAlone : open::close);
        });
    }

    /**
     * Deletes a file, without involving other ranks ({@code MPI_File_delete}).
     *
     * @param filename the path of the file
     * @throws MPIException if the file does not exist or cannot be deleted
     */
    public static void delete(String filename) throws MPIException {
        new Errors(Errhandler.RETURN).run(() -> OpenFile.delete(filename));
    }

    /**
     * Deletes a file, without involving other ranks ({@code MPI_File_delete}).
     *
     * @param filename the path of the file
     * @param info hints, which have no effect; may be null
     * @throws MPIException if the file does not exist or cannot be deleted
     */
    public static void delete(String filename, @Nullable Info info) throws MPIException {
        delete(filename);
    }

    /**
     * Shortens or lengthens the file ({@code MPI_File_set_size}). All ranks must make this call.
     *
     * @param size the new size in bytes; 0 or more, and the same on all ranks
     * @throws MPIException if the file is closed, an argument is not valid, or the operation fails
     */
    public void setSize(long size) throws MPIException {
        errors.run(() -> collective("setSize(" + size + ")").resize(size));
    }

    /**
     * Lengthens the file with zeros, if it is shorter than a given size ({@code MPI_File_preallocate}). All ranks must
     * make this call.
     *
     * @param size the least size in bytes; 0 or more, and the same on all ranks
     * @throws MPIException if the file is closed, an argument is not valid, or the operation fails
     */
    public void preallocate(long size) throws MPIException {
        errors.run(() -> collective("preallocate(" + size + ")").reserve(size));
    }

    /**
     * Returns the file's size ({@code MPI_File_get_size}).
     *
     * @return the number of bytes
     * @throws MPIException if the file is closed, an argument is not valid, or the operation fails
     */
    public long getSize() throws MPIException {
        return errors.call(() -> file().size());
    }

    /**
     * Returns the processes that opened the file ({@code MPI_File_get_group}).
     *
     * @return a new group
     * @throws MPIException if the file is closed, an argument is not valid, or the operation fails
     */
    public Group getGroup() throws MPIException {
        return errors.call(() -> new Group(file().comm.group()));
    }

    /**
     * Tells how the file was opened ({@code MPI_File_get_amode}).
     *
     * @return the modes that were given to the constructor
     * @throws MPIException if the file is closed, an argument is not valid, or the operation fails
     */
    public int getAMode() throws MPIException {
        return errors.call(() -> file().mode());
    }

    /**
     * Adds hints to the file ({@code MPI_File_set_info}).
     *
     * @param info hints, which have no effect; may be null
     * @throws MPIException if the file is closed, an argument is not valid, or the operation fails
     */
    public void setInfo(@Nullable Info info) throws MPIException {
        errors.run(this::file);
        hints.putAll(Info.hintsOf(info));
    }

    /**
     * Returns the hints that have been set ({@code MPI_File_get_info}).
     *
     * @return a copy of them
     * @throws MPIException if the file is closed, an argument is not valid, or the operation fails
     */
    public Info getInfo() throws MPIException {
        errors.run(this::file);
        return new Info(hints);
    }

    /**
     * Chooses the parts of the file that this rank sees, and resets the file pointers ({@code MPI_File_set_view}). All
     * ranks must make this call.
     *
     * @param disp where the view starts, in bytes, or {@link MPI#DISPLACEMENT_CURRENT}
     * @param etype the elementary type, which is the unit of offsets
     * @param filetype a pattern of elementary types that repeats through the file. This rank does not see its gaps
     * @param datarep {@code "native"}, {@code "internal"}, or {@code "external32"} for MPI's portable big-endian format
     * @throws MPIException if the file is closed, an argument is not valid, or the operation fails
     */
    public void setView(long disp, Datatype etype, Datatype filetype, String datarep) throws MPIException {
        errors.run(() -> {
            OpenFile open = collective("setView");
            long start = disp == MPI.DISPLACEMENT_CURRENT ? open.currentDisplacement() : disp;
            open.setView(
                    () -> FileLayout.of(start, Datatype.geometryOf(etype), Datatype.geometryOf(filetype), datarep));
            view = new FileView(start, etype, filetype, datarep);
        });
    }

    /**
     * Chooses the parts of the file that this rank sees, and resets the file pointers ({@code MPI_File_set_view}). All
     * ranks must make this call.
     *
     * @param disp where the view starts, in bytes, or {@link MPI#DISPLACEMENT_CURRENT}
     * @param etype the elementary type, which is the unit of offsets
     * @param filetype a pattern of elementary types that repeats through the file. This rank does not see its gaps
     * @param datarep {@code "native"}, {@code "internal"}, or {@code "external32"} for MPI's portable big-endian format
     * @param info hints, which have no effect; may be null
     * @throws MPIException if the file is closed, an argument is not valid, or the operation fails
     */
    public void setView(long disp, Datatype etype, Datatype filetype, String datarep, @Nullable Info info)
            throws MPIException {
        setView(disp, etype, filetype, datarep);
        setInfo(info);
    }

    /**
     * Describes this rank's view ({@code MPI_File_get_view}).
     *
     * @return its displacement, datatypes and representation
     */
    public FileView getView() {
        FileView current = view;
        return new FileView(
                current.getDisp(),
                current.getEType().revived(),
                current.getFileType().revived(),
                current.getDataRep());
    }

    /**
     * Moves this rank's file pointer ({@code MPI_File_seek}).
     *
     * @param offset the distance to move, in elementary types of the view
     * @param whence {@link MPI#SEEK_SET}, {@link MPI#SEEK_CUR} or {@link MPI#SEEK_END}
     * @throws MPIException if the file is closed, an argument is not valid, or the operation fails
     */
    public void seek(long offset, int whence) throws MPIException {
        errors.run(() -> file().seek(offset, whence));
    }

    /**
     * Returns this rank's file pointer ({@code MPI_File_get_position}).
     *
     * @return its offset, in elementary types of the view
     * @throws MPIException if the file is closed, an argument is not valid, or the operation fails
     */
    public long getPosition() throws MPIException {
        return errors.call(() -> file().position());
    }

    /**
     * Finds where an offset of the view lies in the file ({@code MPI_File_get_byte_offset}).
     *
     * @param offset in elementary types of the view
     * @return the number of bytes from the start of the file
     * @throws MPIException if the file is closed, an argument is not valid, or the operation fails
     */
    public long getByteOffset(long offset) throws MPIException {
        return errors.call(() -> file().view().positionOf(offset));
    }

    /**
     * Moves the file pointer that all ranks share ({@code MPI_File_seek_shared}). All ranks must make this call, with
     * the same arguments.
     *
     * @param offset the distance to move, in elementary types of the view
     * @param whence {@link MPI#SEEK_SET}, {@link MPI#SEEK_CUR} or {@link MPI#SEEK_END}
     * @throws MPIException if the file is closed, an argument is not valid, or the operation fails
     */
    public void seekShared(long offset, int whence) throws MPIException {
        errors.run(
                () -> collective("seekShared(" + offset + ", " + whence + ")").seekShared(offset, whence));
    }

    /**
     * Returns the file pointer that all ranks share ({@code MPI_File_get_position_shared}).
     *
     * @return its offset, in elementary types of the view
     * @throws MPIException if the file is closed, an argument is not valid, or the operation fails
     */
    public long getPositionShared() throws MPIException {
        return errors.call(() -> file().sharedPosition());
    }

    /**
     * Returns the extent that a datatype has in the file ({@code MPI_File_get_type_extent}).
     *
     * @param type the datatype
     * @return the same as its {@link Datatype#getExtent}, in every representation
     * @throws MPIException if the datatype is null or has been freed
     */
    public int getTypeExtent(Datatype type) throws MPIException {
        errors.run(() -> Datatype.geometryOf(type).checked());
        return type.getExtent();
    }

    /**
     * Turns atomic mode on or off ({@code MPI_File_set_atomicity}). In that mode, only one rank at a time accesses the
     * file. All ranks must make this call.
     *
     * @param atomicity true to turn it on; the same on all ranks
     * @throws MPIException if the file is closed, an argument is not valid, or the operation fails
     */
    public void setAtomicity(boolean atomicity) throws MPIException {
        errors.run(() -> collective("setAtomicity(" + atomicity + ")").setAtomic(atomicity));
    }

    /**
     * Tells whether the file is in atomic mode ({@code MPI_File_get_atomicity}).
     *
     * @return true if it is
     * @throws MPIException if the file is closed, an argument is not valid, or the operation fails
     */
    public boolean getAtomicity() throws MPIException {
        return errors.call(() -> file().isAtomic());
    }

    /**
     * Forces what has been written to the storage device ({@code MPI_File_sync}). All ranks must make this call.
     *
     * @throws MPIException if the file is closed, an argument is not valid, or the operation fails
     */
    public void sync() throws MPIException {
        errors.run(() -> collective("sync").sync());
    }

    /**
     * Sets what happens when a call on this file fails ({@code MPI_File_set_errhandler}).
     *
     * @param errhandler the new handler
     * @throws MPIException if it is null
     */
    public void setErrhandler(Errhandler errhandler) throws MPIException {
        errors.setHandler(errhandler);
    }

    /**
     * Tells what happens when a call on this file fails ({@code MPI_File_get_errhandler}).
     *
     * @return the handler, which is {@link MPI#ERRORS_RETURN} at first
     * @throws MPIException never; Open MPI's API declares it
     */
    public Errhandler getErrhandler() throws MPIException {
        return errors.handler();
    }

    /**
     * Ends the job if the error handler is fatal, and otherwise does nothing ({@code MPI_File_call_errhandler}).
     *
     * @param errorCode the job's exit code
     * @throws MPIException never; Open MPI's API declares it
     */
    public void callErrhandler(int errorCode) throws MPIException {
        errors.invoke(errorCode);
    }

    @Override
    OpenFile file() {
        OpenFile open = file;
        if (open == null) {
            throw ERR_FILE.error("this file is closed; open it again");
        }
        return open;
    }
}
