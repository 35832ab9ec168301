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
 * A <em>window</em>: memory that other ranks can read and write without a matching call by its owner. Accesses are
 * allowed between two calls of {@code fence}, between {@code lock} and {@code unlock}, or between {@code start} and
 * {@code complete}. They are complete at the second of those calls.
 *
 * {@snippet :
 * IntBuffer memory = MPI.newIntBuffer(1);
 * Win win = new Win(memory, 1, 1, MPI.INFO_NULL, MPI.COMM_WORLD);
 * win.fence(0);
 * win.accumulate(MPI.newIntBuffer(1).put(0, 1), 1, MPI.INT, 0, 0, 1, MPI.INT, MPI.SUM);
 * win.fence(0); // The memory of rank 0 now holds the number of ranks.
 * win.free();
 * }
 *
 * <p>An access's datatypes must suit its own buffers and the buffer that the target's window was made with. For an
 * accumulation that computes with numbers, all of these must be in native byte order.
 *
 * <table class="striped">
 * <caption>Parameters, results and exceptions of the methods</caption>
 * <tr><th>Name<th>Meaning
 * <tr><td>{@code base}, {@code size}<td>This rank's memory, which may be on the heap, and its length in elements.
 * <tr><td>{@code dispUnit}<td>The number of elements of {@code base} in one unit of {@code targetDisp}.
 * <tr><td>{@code comm}, {@code info}<td>The ranks that all make and free the window, and hints or null.
 * <tr><td>{@code origin}, {@code orgCount}, {@code orgType}<td>The caller's buffer, count and datatype.
 * <tr><td>{@code resultAddr}, {@code resultCount}, {@code resultType}<td>Where the old values go.
 * <tr><td>{@code targetRank}, {@code rank}<td>The rank whose memory is accessed.
 * <tr><td>{@code targetDisp}<td>Where the access starts, in the target's {@code dispUnit}.
 * <tr><td>{@code targetCount}, {@code targetType}, {@code dataType}<td>The count and datatype at the target.
 * <tr><td>{@code op}<td>A predefined operator, such as {@link MPI#SUM} or {@link MPI#REPLACE}.
 * <tr><td>{@code assertion}<td>0, or hints such as {@link MPI#MODE_NOCHECK}, which jmpi ignores.
 * <tr><td>{@code keyval}, {@code value}<td>A key from {@link #createKeyval}, and any object or null.
 * <tr><td>{@link Request}<td>Is complete when the caller's buffers may be used again.
 * <tr><td>{@link MPIException}<td>Reports a wrong argument, an access that is out of range or not allowed now, or a
 *     lost rank. The job ends instead, unless the window's handler is {@link MPI#ERRORS_RETURN}.
 * </table>
 */
public final class Win implements Freeable {
    /** The value of {@code MPI_WIN_NULL} in Open MPI's API. No method takes it. */
    public static final int WIN_NULL = 0;
    /** Asks the constructor for {@code MPI_Win_allocate}. */
    public static final int FLAVOR_PRIVATE = 0;
    /** Asks the constructor for {@code MPI_Win_allocate_shared}, which in jmpi is the same. */
    public static final int FLAVOR_SHARED = 1;

    private static final Attributes.Keys KEYS = new Attributes.Keys();

    final Errors errors = new Errors(Errhandler.FATAL);
    private final Attributes attributes = new Attributes(KEYS);
    private final Map<Buffer, Long> attached = Collections.synchronizedMap(new IdentityHashMap<>());
    private final boolean dynamic;
    private volatile @Nullable WinHandle handle;

    /** Makes a window over {@code base}, of which it uses at most {@code size} elements ({@code MPI_Win_create}). */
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
     * Makes a window over new memory, which {@link Interop#window} gives access to ({@code MPI_Win_allocate}). As in
     * Open MPI, {@code base} only sets the size of an element.
     *
     * @param flavor {@link #FLAVOR_PRIVATE} or {@link #FLAVOR_SHARED}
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

    /** Makes a dynamic window, which has no memory until you attach some ({@code MPI_Win_create_dynamic}). */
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

    /** Adds memory to a dynamic window ({@code MPI_Win_attach}). {@link Interop#displacement} locates it. */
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

    /** Removes a buffer that was given to {@link #attach} ({@code MPI_Win_detach}). */
    public void detach(Buffer base) throws MPIException {
        errors.run(() -> window().detach(displacementOf(base)));
        attached.remove(base);
    }

    /** Writes to another rank's memory ({@code MPI_Put}). */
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

    /** Starts a {@code put}, and returns its request ({@code MPI_Rput}). */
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

    /** Reads another rank's memory into {@code origin} ({@code MPI_Get}). */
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

    /** Starts a {@code get}, and returns its request ({@code MPI_Rget}). */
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

    /** Combines values into another rank's memory, each element atomically ({@code MPI_Accumulate}). */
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

    /** Starts an {@code accumulate}, and returns its request ({@code MPI_Raccumulate}). */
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

    /** Works like {@code accumulate}, and also fetches the old values ({@code MPI_Get_accumulate}). */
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

    /** Starts a {@code getAccumulate}, and returns its request ({@code MPI_Rget_accumulate}). */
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

    /** Atomically updates one element, and fetches its old value ({@code MPI_Fetch_and_op}). */
    public void fetchAndOp(
            @Nullable Buffer origin, Buffer resultAddr, Datatype dataType, int targetRank, int targetDisp, Op op)
            throws MPIException {
        getAccumulate(origin, 1, dataType, resultAddr, 1, dataType, targetRank, targetDisp, 1, dataType, op);
    }

    /**
     * Atomically replaces one element if it has an expected value, and fetches its old value
     * ({@code MPI_Compare_and_swap}).
     *
     * @param compareAddr holds the expected value
     */
    public void compareAndSwap(
            Buffer origin, Buffer compareAddr, Buffer resultAddr, Datatype targetType, int targetRank, int targetDisp)
            throws MPIException {
        run(open -> open.compareAndSwap(
                typedBuffer(origin, 1, targetType),
                typedBuffer(compareAddr, 1, targetType),
                typedBuffer(resultAddr, 1, targetType),
                target(targetRank, targetDisp, 1, targetType)));
    }

    /** Completes all accesses, and allows new ones ({@code MPI_Win_fence}). All ranks must make this call. */
    public void fence(int assertion) throws MPIException {
        run(open -> open.window.fence());
    }

    /** Lets the ranks of {@code group} access this rank's memory until {@link #waitFor} ({@code MPI_Win_post}). */
    public void post(Group group, int assertion) throws MPIException {
        run(open -> RuntimeAccess.coreOf(open.window).pscw.post(Group.ranksIn(open.comm, group)));
    }

    /** Waits until the ranks of {@code group} have posted, and allows accesses to them ({@code MPI_Win_start}). */
    public void start(Group group, int assertion) throws MPIException {
        run(open -> RuntimeAccess.coreOf(open.window).pscw.start(Group.ranksIn(open.comm, group)));
    }

    /** Completes the accesses that were made since {@link #start} ({@code MPI_Win_complete}). */
    public void complete() throws MPIException {
        run(open -> RuntimeAccess.coreOf(open.window).pscw.complete());
    }

    /** Waits until the ranks that were given to {@link #post} have called {@code complete} ({@code MPI_Win_wait}). */
    public void waitFor() throws MPIException {
        run(open -> RuntimeAccess.coreOf(open.window).pscw.await());
    }

    /** Works like {@link #waitFor} and returns true, or returns false rather than wait ({@code MPI_Win_test}). */
    public boolean test() throws MPIException {
        return query(open -> RuntimeAccess.coreOf(open.window).pscw.test());
    }

    /**
     * Waits for a lock on one rank's memory, and allows accesses to it ({@code MPI_Win_lock}).
     *
     * @param lockType {@link MPI#LOCK_SHARED} or {@link MPI#LOCK_EXCLUSIVE}
     */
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

    /** Completes the accesses to one rank, and releases its lock ({@code MPI_Win_unlock}). */
    public void unlock(int rank) throws MPIException {
        run(open -> open.window.unlock(open.comm.destination(rank)));
    }

    /** Takes a shared lock on every rank's memory ({@code MPI_Win_lock_all}). */
    public void lockAll(int assertion) throws MPIException {
        run(_ -> lockable().lockAll());
    }

    /** Completes all accesses, and releases the locks of {@link #lockAll} ({@code MPI_Win_unlock_all}). */
    public void unlockAll() throws MPIException {
        run(open -> open.window.unlockAll());
    }

    /** Orders this rank's own loads and stores with other ranks' accesses ({@code MPI_Win_sync}). */
    public void sync() throws MPIException {
        run(open -> open.window.sync());
    }

    /** Completes the accesses to one rank, and keeps the lock ({@code MPI_Win_flush}). */
    public void flush(int targetRank) throws MPIException {
        run(open -> open.window.flush(open.comm.destination(targetRank)));
    }

    /** Completes the accesses to all ranks, and keeps the locks ({@code MPI_Win_flush_all}). */
    public void flushAll() throws MPIException {
        run(open -> open.window.flushAll());
    }

    /** Does the same as {@link #flush} ({@code MPI_Win_flush_local}). */
    public void flushLocal(int targetRank) throws MPIException {
        flush(targetRank);
    }

    /** Does the same as {@link #flushAll} ({@code MPI_Win_flush_local_all}). */
    public void flushLocalAll() throws MPIException {
        flushAll();
    }

    /** Releases the window ({@code MPI_Win_free}). All ranks must make this call. */
    @Override
    public void free() throws MPIException {
        run(open -> {
            handle = null;
            open.free();
        });
    }

    /** Returns the processes that share the window ({@code MPI_Win_get_group}). */
    public Group getGroup() throws MPIException {
        return query(open -> new Group(open.comm.group()));
    }

    /** Makes {@code errhandler} decide what happens when a call fails ({@code MPI_Win_set_errhandler}). */
    public void setErrhandler(Errhandler errhandler) throws MPIException {
        errors.setHandler(errhandler);
    }

    /** Returns the window's error handler ({@code MPI_Win_get_errhandler}). */
    public Errhandler getErrhandler() throws MPIException {
        return errors.handler();
    }

    /** Ends the job with {@code errorCode} if the handler is fatal ({@code MPI_Win_call_errhandler}). */
    public void callErrhandler(int errorCode) throws MPIException {
        errors.invoke(errorCode);
    }

    /** Returns a new key, under which attributes can be stored ({@code MPI_Win_create_keyval}). */
    public static int createKeyval() throws MPIException {
        return KEYS.create();
    }

    /** Releases a key ({@code MPI_Win_free_keyval}). Values that were stored under it stay readable. */
    public static void freeKeyval(int keyval) throws MPIException {
        KEYS.free(keyval);
    }

    /** Stores a value on this object, in this process only ({@code MPI_Win_set_attr}). */
    public void setAttr(int keyval, @Nullable Object value) throws MPIException {
        run(_ -> attributes.set(keyval, value));
    }

    /**
     * Returns the value of an attribute, or null if it has none ({@code MPI_Win_get_attr}). {@link MPI#WIN_SIZE} and
     * {@link MPI#WIN_DISP_UNIT} have an {@code Integer} of bytes, and {@link MPI#WIN_BASE} has a {@code Long} that is 0
     * on the heap.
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

    /** Removes the value that is stored under a key ({@code MPI_Win_delete_attr}). */
    public void deleteAttr(int keyval) throws MPIException {
        run(_ -> attributes.delete(keyval));
    }

    /** Returns a copy of the window's hints ({@code MPI_Win_get_info}). */
    public Info getInfo() throws MPIException {
        return query(_ -> attributes.hints());
    }

    /** Adds hints ({@code MPI_Win_set_info}). Only {@code no_locks} has an effect: it makes locking an error. */
    public void setInfo(@Nullable Info info) throws MPIException {
        run(_ -> attributes.addHints(info));
    }

    /** Returns the window's name, which is empty at first ({@code MPI_Win_get_name}). */
    public String getName() throws MPIException {
        return query(_ -> attributes.name());
    }

    /** Gives the window a {@code name}, which is cut to 63 characters ({@code MPI_Win_set_name}). */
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
