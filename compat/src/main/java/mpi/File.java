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
 * A file that the ranks of a communicator have open, and that they all find under one name. Offsets count elementary
 * types of the view. Errors are thrown, unless the file is given another handler.
 */
public final class File extends FileAccessCalls {
    private final Map<String, String> hints = new ConcurrentHashMap<>();
    private volatile @Nullable OpenFile file;
    private volatile FileView view = new FileView(0, MPI.BYTE, MPI.BYTE, "native");

    /** {@code MPI_File_open}. */
    public File(Comm comm, String filename, int amode) throws MPIException {
        this(comm, filename, amode, null);
    }

    /** {@code MPI_File_open}. Hints are kept, and change nothing. */
    public File(Comm comm, String filename, int amode, @Nullable Info info) throws MPIException {
        this.file = errors.call(() -> OpenFile.open(Comm.handleOf(comm).intraFor("a File"), filename, amode));
        hints.putAll(Info.hintsOf(info));
    }

    /** Collective. While an exception is propagating, it waits 5 s at most for the other ranks, and throws nothing. */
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

    public static void delete(String filename) throws MPIException {
        new Errors(Errhandler.RETURN).run(() -> OpenFile.delete(filename));
    }

    public static void delete(String filename, @Nullable Info info) throws MPIException {
        delete(filename);
    }

    /** In bytes. Collective. */
    public void setSize(long size) throws MPIException {
        errors.run(() -> collective("setSize(" + size + ")").resize(size));
    }

    /** Lengthens a shorter file with zeros. Collective. */
    public void preallocate(long size) throws MPIException {
        errors.run(() -> collective("preallocate(" + size + ")").reserve(size));
    }

    /** In bytes. */
    public long getSize() throws MPIException {
        return errors.call(() -> file().size());
    }

    public Group getGroup() throws MPIException {
        return errors.call(() -> new Group(file().comm.group()));
    }

    public int getAMode() throws MPIException {
        return errors.call(() -> file().mode());
    }

    public void setInfo(@Nullable Info info) throws MPIException {
        errors.run(this::file);
        hints.putAll(Info.hintsOf(info));
    }

    public Info getInfo() throws MPIException {
        errors.run(this::file);
        return new Info(hints);
    }

    /**
     * {@code MPI_File_set_view}.
     *
     * @param disp in bytes, or {@link MPI#DISPLACEMENT_CURRENT}
     * @param datarep {@code native}, {@code internal} or {@code external32}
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

    public void setView(long disp, Datatype etype, Datatype filetype, String datarep, @Nullable Info info)
            throws MPIException {
        setView(disp, etype, filetype, datarep);
        setInfo(info);
    }

    public FileView getView() {
        FileView current = view;
        return new FileView(
                current.getDisp(),
                current.getEType().revived(),
                current.getFileType().revived(),
                current.getDataRep());
    }

    /** Moves this rank's pointer, from {@link MPI#SEEK_SET}, {@link MPI#SEEK_CUR} or {@link MPI#SEEK_END}. */
    public void seek(long offset, int whence) throws MPIException {
        errors.run(() -> file().seek(offset, whence));
    }

    public long getPosition() throws MPIException {
        return errors.call(() -> file().position());
    }

    /** Where in the file an offset of the view lies. */
    public long getByteOffset(long offset) throws MPIException {
        return errors.call(() -> file().view().positionOf(offset));
    }

    /** As {@link #seek}, for the pointer that all ranks share. Collective. */
    public void seekShared(long offset, int whence) throws MPIException {
        errors.run(
                () -> collective("seekShared(" + offset + ", " + whence + ")").seekShared(offset, whence));
    }

    public long getPositionShared() throws MPIException {
        return errors.call(() -> file().sharedPosition());
    }

    /** The same as the type's own {@link Datatype#getExtent}, in every representation. */
    public int getTypeExtent(Datatype type) throws MPIException {
        errors.run(() -> Datatype.geometryOf(type).checked());
        return type.getExtent();
    }

    /** In atomic mode, the ranks take turns at the file. Collective. */
    public void setAtomicity(boolean atomicity) throws MPIException {
        errors.run(() -> collective("setAtomicity(" + atomicity + ")").setAtomic(atomicity));
    }

    public boolean getAtomicity() throws MPIException {
        return errors.call(() -> file().isAtomic());
    }

    /** Forces what has been written to the device. Collective. */
    public void sync() throws MPIException {
        errors.run(() -> collective("sync").sync());
    }

    public void setErrhandler(Errhandler errhandler) throws MPIException {
        errors.setHandler(errhandler);
    }

    public Errhandler getErrhandler() throws MPIException {
        return errors.handler();
    }

    /** Ends the job if the handler is fatal, and otherwise does nothing. */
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
