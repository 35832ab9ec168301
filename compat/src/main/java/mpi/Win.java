package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_ARG;
import static io.jmpi.compat.base.ErrorClass.ERR_BASE;
import static io.jmpi.compat.base.ErrorClass.ERR_LOCKTYPE;
import static io.jmpi.compat.base.ErrorClass.ERR_RMA_ATTACH;
import static io.jmpi.compat.base.ErrorClass.ERR_RMA_RANGE;
import static io.jmpi.compat.base.ErrorClass.ERR_RMA_SYNC;
import static io.jmpi.compat.base.ErrorClass.ERR_SIZE;
import static io.jmpi.compat.base.ErrorClass.ERR_WIN;
import static io.jmpi.compat.comm.Mode.BLOCKING;
import static io.jmpi.compat.comm.Mode.NONBLOCKING;
import static mpi.Datatype.typedBuffer;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.Window;
import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.comm.Pending;
import io.jmpi.compat.comm.WinHandle;
import io.jmpi.compat.comm.WinHandle.TargetBuffer;
import io.jmpi.compat.data.BufferChecks;
import io.jmpi.compat.data.BufferViewCache;
import io.jmpi.compat.data.WindowContents;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.nio.Buffer;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import mpi.Request.StatusMaker;
import org.jspecify.annotations.Nullable;

/**
 * Memory that the ranks of a communicator access one-sidedly. Its size and its displacement unit are in elements of the
 * buffer that it was made with. Heap buffers are allowed. Assertions are hints, and change nothing.
 *
 * <p>An access's datatypes must suit its own buffers and the buffer that the target's window was made with. For an
 * accumulation that computes with numbers, all of these must be in native byte order.
 *
 * <p>An error ends the job, unless the window's handler is {@link MPI#ERRORS_RETURN}.
 */
public final class Win implements Freeable {
    public static final int WIN_NULL = 0;
    public static final int FLAVOR_PRIVATE = 0;
    public static final int FLAVOR_SHARED = 1;

    private static final Attributes.Keys KEYS = new Attributes.Keys();

    final Errors errors = new Errors(Errhandler.FATAL);
    private final Attributes attributes = new Attributes(KEYS);
    private final Map<Buffer, Long> attached = Collections.synchronizedMap(new IdentityHashMap<>());
    private final boolean dynamic;
    private volatile @Nullable WinHandle handle;

    /** {@code MPI_Win_create}. The window ends with its buffer, should {@code size} be larger. */
    public Win(@Nullable Buffer base, int size, int dispUnit, @Nullable Info info, Comm comm) throws MPIException {
        this(
                comm,
                info,
                false,
                base,
                (long) dispUnit * BufferChecks.elementOf(base).bytes,
                ranks -> Window.create(ranks, memoryOf(base, size)));
    }

    /**
     * {@code MPI_Win_allocate} or {@code MPI_Win_allocate_shared}. As in Open MPI, {@code base} only sets the size of
     * an element, and is not the window's memory. {@link Interop#window} leads to that.
     */
    public Win(int size, int dispUnit, @Nullable Info info, Comm comm, @Nullable Buffer base, int flavor)
            throws MPIException {
        this(comm, info, false, null, (long) dispUnit * BufferChecks.elementOf(base).bytes, ranks -> {
            if (flavor != FLAVOR_PRIVATE && flavor != FLAVOR_SHARED) {
                throw ERR_ARG.error("there is no flavor " + flavor + "; give FLAVOR_PRIVATE or FLAVOR_SHARED");
            }
            return Window.allocate(ranks, io.jmpi.Datatype.BYTE, bytesOf(base, size));
        });
    }

    /** {@code MPI_Win_create_dynamic}. {@link Interop#displacement} says where attached memory lies. */
    public Win(@Nullable Info info, Comm comm) throws MPIException {
        this(comm, info, true, null, 1, Window::createDynamic);
    }

    private Win(
            Comm comm,
            @Nullable Info info,
            boolean dynamic,
            @Nullable Buffer memory,
            long unit,
            Function<Communicator, Window> making)
            throws MPIException {
        this.dynamic = dynamic;
        this.handle = Objects.requireNonNullElse(comm, MPI.COMM_WORLD)
                .errors
                .call(() ->
                        new WinHandle(Comm.handleOf(comm).intraFor("a Win"), unit, WindowContents.of(memory), making));
        attributes.addHints(info);
    }

    public void attach(Buffer base, int size) throws MPIException {
        errors.run(() -> {
            if (!dynamic || attached.containsKey(base)) {
                throw ERR_RMA_ATTACH.error(
                        dynamic
                                ? "this buffer is attached already; detach it first"
                                : "this window's memory is fixed; make a dynamic one with new Win(info, comm)");
            }
            attached.put(base, window().attach(memoryOf(base, size)));
        });
    }

    public void detach(Buffer base) throws MPIException {
        errors.run(() -> window().detach(displacementOf(base)));
        attached.remove(base);
    }

    public void put(
            @Nullable Buffer origin,
            int orgCount,
            Datatype orgType,
            int targetRank,
            int targetDisp,
            int targetCount,
            Datatype targetType)
            throws MPIException {
        run(open -> open.put(
                typedBuffer(origin, orgCount, orgType),
                target(targetRank, targetDisp, targetCount, targetType),
                BLOCKING));
    }

    public Request rPut(
            @Nullable Buffer origin,
            int orgCount,
            Datatype orgType,
            int targetRank,
            int targetDisp,
            int targetCount,
            Datatype targetType)
            throws MPIException {
        return request(open -> open.put(
                typedBuffer(origin, orgCount, orgType),
                target(targetRank, targetDisp, targetCount, targetType),
                NONBLOCKING));
    }

    public void get(
            @Nullable Buffer origin,
            int orgCount,
            Datatype orgType,
            int targetRank,
            int targetDisp,
            int targetCount,
            Datatype targetType)
            throws MPIException {
        run(open -> open.get(
                typedBuffer(origin, orgCount, orgType),
                target(targetRank, targetDisp, targetCount, targetType),
                BLOCKING));
    }

    public Request rGet(
            @Nullable Buffer origin,
            int orgCount,
            Datatype orgType,
            int targetRank,
            int targetDisp,
            int targetCount,
            Datatype targetType)
            throws MPIException {
        return request(open -> open.get(
                typedBuffer(origin, orgCount, orgType),
                target(targetRank, targetDisp, targetCount, targetType),
                NONBLOCKING));
    }

    public void accumulate(
            @Nullable Buffer origin,
            int orgCount,
            Datatype orgType,
            int targetRank,
            int targetDisp,
            int targetCount,
            Datatype targetType,
            Op op)
            throws MPIException {
        run(open -> open.accumulate(
                typedBuffer(origin, orgCount, orgType),
                target(targetRank, targetDisp, targetCount, targetType),
                Op.update(op, targetType),
                BLOCKING));
    }

    public Request rAccumulate(
            @Nullable Buffer origin,
            int orgCount,
            Datatype orgType,
            int targetRank,
            int targetDisp,
            int targetCount,
            Datatype targetType,
            Op op)
            throws MPIException {
        return request(open -> open.accumulate(
                typedBuffer(origin, orgCount, orgType),
                target(targetRank, targetDisp, targetCount, targetType),
                Op.update(op, targetType),
                NONBLOCKING));
    }

    public void getAccumulate(
            @Nullable Buffer origin,
            int orgCount,
            Datatype orgType,
            Buffer resultAddr,
            int resultCount,
            Datatype resultType,
            int targetRank,
            int targetDisp,
            int targetCount,
            Datatype targetType,
            Op op)
            throws MPIException {
        run(open -> open.getAccumulate(
                typedBuffer(origin, orgCount, orgType),
                typedBuffer(resultAddr, resultCount, resultType),
                target(targetRank, targetDisp, targetCount, targetType),
                Op.update(op, targetType),
                BLOCKING));
    }

    public Request rGetAccumulate(
            @Nullable Buffer origin,
            int orgCount,
            Datatype orgType,
            Buffer resultAddr,
            int resultCount,
            Datatype resultType,
            int targetRank,
            int targetDisp,
            int targetCount,
            Datatype targetType,
            Op op)
            throws MPIException {
        return request(open -> open.getAccumulate(
                typedBuffer(origin, orgCount, orgType),
                typedBuffer(resultAddr, resultCount, resultType),
                target(targetRank, targetDisp, targetCount, targetType),
                Op.update(op, targetType),
                NONBLOCKING));
    }

    public void fetchAndOp(
            @Nullable Buffer origin, Buffer resultAddr, Datatype dataType, int targetRank, int targetDisp, Op op)
            throws MPIException {
        getAccumulate(origin, 1, dataType, resultAddr, 1, dataType, targetRank, targetDisp, 1, dataType, op);
    }

    public void compareAndSwap(
            Buffer origin, Buffer compareAddr, Buffer resultAddr, Datatype targetType, int targetRank, int targetDisp)
            throws MPIException {
        run(open -> open.compareAndSwap(
                typedBuffer(origin, 1, targetType),
                typedBuffer(compareAddr, 1, targetType),
                typedBuffer(resultAddr, 1, targetType),
                target(targetRank, targetDisp, 1, targetType)));
    }

    public void fence(int assertion) throws MPIException {
        run(open -> open.window.fence());
    }

    public void post(Group group, int assertion) throws MPIException {
        run(open -> RuntimeAccess.coreOf(open.window).pscw.post(Group.ranksIn(open.comm, group)));
    }

    /** {@code MPI_Win_start}, which waits until the group has posted. */
    public void start(Group group, int assertion) throws MPIException {
        run(open -> RuntimeAccess.coreOf(open.window).pscw.start(Group.ranksIn(open.comm, group)));
    }

    public void complete() throws MPIException {
        run(open -> RuntimeAccess.coreOf(open.window).pscw.complete());
    }

    /** {@code MPI_Win_wait}. */
    public void waitFor() throws MPIException {
        run(open -> RuntimeAccess.coreOf(open.window).pscw.await());
    }

    public boolean test() throws MPIException {
        return query(open -> RuntimeAccess.coreOf(open.window).pscw.test());
    }

    /** Waits for {@link MPI#LOCK_SHARED} or {@link MPI#LOCK_EXCLUSIVE}. */
    public void lock(int lockType, int rank, int assertion) throws MPIException {
        run(open -> {
            int target = open.comm.destination(rank);
            switch (lockType) {
                case MPI.LOCK_SHARED -> lockable().lockShared(target);
                case MPI.LOCK_EXCLUSIVE -> lockable().lock(target);
                default ->
                    throw ERR_LOCKTYPE.error(
                            "there is no lock type " + lockType + "; give LOCK_SHARED or LOCK_EXCLUSIVE");
            }
        });
    }

    public void unlock(int rank) throws MPIException {
        run(open -> open.window.unlock(open.comm.destination(rank)));
    }

    public void lockAll(int assertion) throws MPIException {
        run(_ -> lockable().lockAll());
    }

    public void unlockAll() throws MPIException {
        run(open -> open.window.unlockAll());
    }

    public void sync() throws MPIException {
        run(open -> open.window.sync());
    }

    public void flush(int targetRank) throws MPIException {
        run(open -> open.window.flush(open.comm.destination(targetRank)));
    }

    public void flushAll() throws MPIException {
        run(open -> open.window.flushAll());
    }

    /** The same as {@link #flush}. */
    public void flushLocal(int targetRank) throws MPIException {
        flush(targetRank);
    }

    /** The same as {@link #flushAll}. */
    public void flushLocalAll() throws MPIException {
        flushAll();
    }

    /** Collective. */
    @Override
    public void free() throws MPIException {
        run(open -> {
            handle = null;
            open.free();
        });
    }

    public Group getGroup() throws MPIException {
        return query(open -> new Group(open.comm.group()));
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

    public static int createKeyval() throws MPIException {
        return KEYS.create();
    }

    public static void freeKeyval(int keyval) throws MPIException {
        KEYS.free(keyval);
    }

    public void setAttr(int keyval, @Nullable Object value) throws MPIException {
        run(_ -> attributes.set(keyval, value));
    }

    /**
     * Returns null if the key has no value here. {@link MPI#WIN_SIZE} and {@link MPI#WIN_DISP_UNIT} are an {@code
     * Integer} of bytes, and {@link MPI#WIN_BASE} is a {@code Long} that is 0 on the heap.
     */
    public @Nullable Object getAttr(int keyval) throws MPIException {
        return this.<@Nullable Object>query(open -> switch (keyval) {
            case MPI.WIN_BASE ->
                dynamic || !open.window.buffer().segment().isNative()
                        ? 0
                        : open.window.buffer().address();
            case MPI.WIN_SIZE -> Math.toIntExact(open.window.count(open.comm.rank()));
            case MPI.WIN_DISP_UNIT -> Math.toIntExact(open.unit());
            default -> attributes.get(keyval);
        });
    }

    public void deleteAttr(int keyval) throws MPIException {
        run(_ -> attributes.delete(keyval));
    }

    public Info getInfo() throws MPIException {
        return query(_ -> attributes.hints());
    }

    /** Of the hints, only {@code no_locks} has an effect: it makes locking an error. */
    public void setInfo(@Nullable Info info) throws MPIException {
        run(_ -> attributes.addHints(info));
    }

    public String getName() throws MPIException {
        return query(_ -> attributes.name());
    }

    public void setName(String name) throws MPIException {
        run(_ -> attributes.rename(name));
    }

    Window window() {
        return handle().window;
    }

    long displacementOf(Buffer base) {
        Long displacement = attached.get(base);
        if (displacement == null) {
            throw ERR_BASE.error("this buffer is not attached; give the very object that attach was given");
        }
        return displacement;
    }

    private WinHandle handle() {
        WinHandle open = handle;
        if (open == null) {
            throw ERR_WIN.error("this window has been freed; make another");
        }
        return open;
    }

    private void run(Consumer<WinHandle> body) throws MPIException {
        query(open -> {
            body.accept(open);
            return open;
        });
    }

    private Request request(Function<WinHandle, Pending> access) throws MPIException {
        return new Request(errors, StatusMaker.OTHER, query(access));
    }

    private <T extends @Nullable Object> T query(Function<WinHandle, T> body) throws MPIException {
        try {
            return body.apply(handle());
        } catch (IllegalStateException e) {
            throw errors.raise(MpiError.as(ERR_RMA_SYNC, e));
        } catch (IndexOutOfBoundsException e) {
            throw errors.raise(MpiError.as(ERR_RMA_RANGE, e));
        } catch (RuntimeException e) {
            throw errors.raise(e);
        }
    }

    private static TargetBuffer target(int rank, int displacement, int count, Datatype type) {
        return new TargetBuffer(rank, displacement, count, Datatype.geometryOf(type));
    }

    private Window lockable() {
        if (attributes.hasHint("no_locks", "true")) {
            throw ERR_RMA_SYNC.error("this window was promised no_locks; drop that hint, or use fence");
        }
        return window();
    }

    private static MpiBuffer memoryOf(@Nullable Buffer base, int size) {
        long bytes = bytesOf(base, size);
        if (base == null) {
            return BufferViewCache.EMPTY;
        }
        MpiBuffer whole = BufferViewCache.once(base);
        return whole.slice(0, Math.min(bytes, whole.count()));
    }

    private static long bytesOf(@Nullable Buffer base, int size) {
        if (size < 0) {
            throw ERR_SIZE.error("a window cannot have " + size + " elements; give 0 or more");
        }
        return (long) size * BufferChecks.elementOf(base).bytes;
    }
}
