package mpi;

import io.jmpi.compat.base.Constants;
import io.jmpi.compat.data.DirectBuffers;
import io.jmpi.compat.dpm.Universe;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The constants and the life cycle of Open MPI's Java API, on jmpi. Every call is thread-safe, whichever level was
 * asked for. {@link Interop} leads to the {@code io.jmpi} objects underneath.
 *
 * {@snippet :
 * MPI.Init(args);
 * int[] sum = {MPI.COMM_WORLD.getRank()};
 * MPI.COMM_WORLD.allReduce(sum, 1, MPI.INT, MPI.SUM);
 * MPI.Finalize();
 * }
 */
public final class MPI {
    public static final int VERSION = 3;
    public static final int SUBVERSION = 1;

    public static final int THREAD_SINGLE = 0;
    public static final int THREAD_FUNNELED = 1;
    public static final int THREAD_SERIALIZED = 2;
    public static final int THREAD_MULTIPLE = 3;

    public static final int ANY_SOURCE = -1;
    public static final int ANY_TAG = -1;
    public static final int PROC_NULL = -2;
    public static final int ROOT = Constants.ROOT;
    public static final int UNDEFINED = -32766;

    public static final int IDENT = 0;
    public static final int CONGRUENT = 1;
    public static final int SIMILAR = 2;
    public static final int UNEQUAL = 3;

    public static final int CART = 1;
    public static final int GRAPH = 2;
    public static final int DIST_GRAPH = 3;

    public static final int KEYVAL_INVALID = -1;
    public static final int TAG_UB = 0;
    public static final int HOST = 1;
    public static final int IO = 2;
    public static final int WTIME_IS_GLOBAL = 3;
    public static final int APPNUM = 4;
    public static final int LASTUSEDCODE = 5;
    public static final int UNIVERSE_SIZE = 6;
    public static final int WIN_BASE = 7;
    public static final int WIN_SIZE = 8;
    public static final int WIN_DISP_UNIT = 9;

    public static final int BSEND_OVERHEAD = 128;
    public static final int MAX_OBJECT_NAME = 64;
    public static final int MAX_PORT_NAME = 1024;
    public static final int MAX_DATAREP_STRING = 128;
    public static final int MAX_INFO_KEY = 36;
    public static final int MAX_INFO_VAL = 256;

    public static final int ORDER_C = 0;
    public static final int ORDER_FORTRAN = 1;
    public static final int DISTRIBUTE_BLOCK = 0;
    public static final int DISTRIBUTE_CYCLIC = 1;
    public static final int DISTRIBUTE_NONE = 2;
    public static final int DISTRIBUTE_DFLT_DARG = -1;

    public static final int MODE_CREATE = Constants.MODE_CREATE;
    public static final int MODE_RDONLY = Constants.MODE_RDONLY;
    public static final int MODE_WRONLY = Constants.MODE_WRONLY;
    public static final int MODE_RDWR = Constants.MODE_RDWR;
    public static final int MODE_DELETE_ON_CLOSE = Constants.MODE_DELETE_ON_CLOSE;
    public static final int MODE_UNIQUE_OPEN = 32;
    public static final int MODE_EXCL = Constants.MODE_EXCL;
    public static final int MODE_APPEND = Constants.MODE_APPEND;
    public static final int MODE_SEQUENTIAL = Constants.MODE_SEQUENTIAL;
    public static final int DISPLACEMENT_CURRENT = -54278278;
    public static final int SEEK_SET = Constants.SEEK_SET;
    public static final int SEEK_CUR = Constants.SEEK_CUR;
    public static final int SEEK_END = Constants.SEEK_END;

    public static final int MODE_NOCHECK = 1;
    public static final int MODE_NOPRECEDE = 2;
    public static final int MODE_NOPUT = 4;
    public static final int MODE_NOSTORE = 8;
    public static final int MODE_NOSUCCEED = 16;
    public static final int LOCK_EXCLUSIVE = 1;
    public static final int LOCK_SHARED = 2;

    public static final int SUCCESS = 0;
    public static final int ERR_BUFFER = 1;
    public static final int ERR_COUNT = 2;
    public static final int ERR_TYPE = 3;
    public static final int ERR_TAG = 4;
    public static final int ERR_COMM = 5;
    public static final int ERR_RANK = 6;
    public static final int ERR_REQUEST = 7;
    public static final int ERR_ROOT = 8;
    public static final int ERR_GROUP = 9;
    public static final int ERR_OP = 10;
    public static final int ERR_TOPOLOGY = 11;
    public static final int ERR_DIMS = 12;
    public static final int ERR_ARG = 13;
    public static final int ERR_UNKNOWN = 14;
    public static final int ERR_TRUNCATE = 15;
    public static final int ERR_OTHER = 16;
    public static final int ERR_INTERN = 17;
    public static final int ERR_IN_STATUS = 18;
    public static final int ERR_PENDING = 19;
    public static final int ERR_ACCESS = 20;
    public static final int ERR_AMODE = 21;
    public static final int ERR_ASSERT = 22;
    public static final int ERR_BAD_FILE = 23;
    public static final int ERR_BASE = 24;
    public static final int ERR_CONVERSION = 25;
    public static final int ERR_DISP = 26;
    public static final int ERR_DUP_DATAREP = 27;
    public static final int ERR_FILE_EXISTS = 28;
    public static final int ERR_FILE_IN_USE = 29;
    public static final int ERR_FILE = 30;
    public static final int ERR_INFO_KEY = 31;
    public static final int ERR_INFO_NOKEY = 32;
    public static final int ERR_INFO_VALUE = 33;
    public static final int ERR_INFO = 34;
    public static final int ERR_IO = 35;
    public static final int ERR_KEYVAL = 36;
    public static final int ERR_LOCKTYPE = 37;
    public static final int ERR_NAME = 38;
    public static final int ERR_NO_MEM = 39;
    public static final int ERR_NOT_SAME = 40;
    public static final int ERR_NO_SPACE = 41;
    public static final int ERR_NO_SUCH_FILE = 42;
    public static final int ERR_PORT = 43;
    public static final int ERR_QUOTA = 44;
    public static final int ERR_READ_ONLY = 45;
    public static final int ERR_RMA_CONFLICT = 46;
    public static final int ERR_RMA_SYNC = 47;
    public static final int ERR_SERVICE = 48;
    public static final int ERR_SIZE = 49;
    public static final int ERR_SPAWN = 50;
    public static final int ERR_UNSUPPORTED_DATAREP = 51;
    public static final int ERR_UNSUPPORTED_OPERATION = 52;
    public static final int ERR_WIN = 53;
    public static final int ERR_PROC_ABORTED = 74;
    public static final int ERR_LASTCODE = 92;

    /** Never raised. Open MPI gives it no value. */
    public static final int ERR_SYSRESOURCE = 0;

    public static final Errhandler ERRORS_ARE_FATAL = Errhandler.FATAL;
    public static final Errhandler ERRORS_ABORT = Errhandler.ABORT;
    public static final Errhandler ERRORS_RETURN = Errhandler.RETURN;

    public static final Intracomm COMM_WORLD = new Intracomm(Errors.WORLD);
    public static final Intracomm COMM_SELF = new Intracomm(new Errors(Errhandler.FATAL));
    public static final Group GROUP_EMPTY = new Group(List.of());
    public static final Request REQUEST_NULL = Request.none();
    public static final Info INFO_ENV = new Info(Map.of());
    public static final Info INFO_NULL = Info.none();

    public static final Datatype DATATYPE_NULL = Datatype.none();
    public static final Datatype BYTE = Datatype.basic("MPI_UINT8_T", io.jmpi.Datatype.UINT8, ValueLayout.JAVA_BYTE);
    public static final Datatype CHAR = Datatype.basic("MPI_UINT16_T", io.jmpi.Datatype.CHAR, ValueLayout.JAVA_CHAR);
    public static final Datatype SHORT = Datatype.basic("MPI_INT16_T", io.jmpi.Datatype.SHORT, ValueLayout.JAVA_SHORT);
    public static final Datatype BOOLEAN = Datatype.bool();
    public static final Datatype INT = Datatype.basic("MPI_INT32_T", io.jmpi.Datatype.INT, ValueLayout.JAVA_INT);
    public static final Datatype LONG = Datatype.basic("MPI_INT64_T", io.jmpi.Datatype.LONG, ValueLayout.JAVA_LONG);
    public static final Datatype FLOAT = Datatype.basic("MPI_FLOAT", io.jmpi.Datatype.FLOAT, ValueLayout.JAVA_FLOAT);
    public static final Datatype DOUBLE =
            Datatype.basic("MPI_DOUBLE", io.jmpi.Datatype.DOUBLE, ValueLayout.JAVA_DOUBLE);
    public static final Datatype PACKED = Datatype.basic("MPI_PACKED", io.jmpi.Datatype.BYTE, ValueLayout.JAVA_BYTE);
    public static final Datatype FLOAT_COMPLEX =
            Datatype.basic("MPI_C_FLOAT_COMPLEX", io.jmpi.Datatype.FLOAT_COMPLEX, ValueLayout.JAVA_FLOAT);
    public static final Datatype DOUBLE_COMPLEX =
            Datatype.basic("MPI_C_DOUBLE_COMPLEX", io.jmpi.Datatype.DOUBLE_COMPLEX, ValueLayout.JAVA_DOUBLE);
    public static final Datatype INT2 = Datatype.pair("MPI_2INT", io.jmpi.Datatype.INT_INT, io.jmpi.Datatype.INT);
    public static final Datatype SHORT_INT =
            Datatype.pair("MPI_SHORT_INT", io.jmpi.Datatype.SHORT_INT, io.jmpi.Datatype.SHORT);
    public static final Datatype LONG_INT =
            Datatype.pair("MPI_LONG_INT", io.jmpi.Datatype.LONG_INT, io.jmpi.Datatype.LONG);
    public static final Datatype FLOAT_INT =
            Datatype.pair("MPI_FLOAT_INT", io.jmpi.Datatype.FLOAT_INT, io.jmpi.Datatype.FLOAT);
    public static final Datatype DOUBLE_INT =
            Datatype.pair("MPI_DOUBLE_INT", io.jmpi.Datatype.DOUBLE_INT, io.jmpi.Datatype.DOUBLE);

    public static final Int2 int2 = new Int2();
    public static final ShortInt shortInt = new ShortInt();
    public static final LongInt longInt = new LongInt();
    public static final FloatInt floatInt = new FloatInt();
    public static final DoubleInt doubleInt = new DoubleInt();

    public static final Op MAX = new Op(io.jmpi.Op.MAX, Op.TypeClass.REALS);
    public static final Op MIN = new Op(io.jmpi.Op.MIN, Op.TypeClass.REALS);
    public static final Op SUM = new Op(io.jmpi.Op.SUM, Op.TypeClass.NUMBERS);
    public static final Op PROD = new Op(io.jmpi.Op.PROD, Op.TypeClass.NUMBERS);
    public static final Op LAND = new Op(io.jmpi.Op.LAND, Op.TypeClass.INTEGERS);
    public static final Op LOR = new Op(io.jmpi.Op.LOR, Op.TypeClass.INTEGERS);
    public static final Op LXOR = new Op(io.jmpi.Op.LXOR, Op.TypeClass.INTEGERS);
    public static final Op BAND = new Op(io.jmpi.Op.BAND, Op.TypeClass.INTEGERS);
    public static final Op BOR = new Op(io.jmpi.Op.BOR, Op.TypeClass.INTEGERS);
    public static final Op BXOR = new Op(io.jmpi.Op.BXOR, Op.TypeClass.INTEGERS);
    public static final Op MINLOC = new Op(io.jmpi.Op.MINLOC, Op.TypeClass.PAIRS);
    public static final Op MAXLOC = new Op(io.jmpi.Op.MAXLOC, Op.TypeClass.PAIRS);
    public static final Op REPLACE = new Op(io.jmpi.Op.REPLACE, Op.TypeClass.WINDOWS);
    public static final Op NO_OP = new Op(io.jmpi.Op.NO_OP, Op.TypeClass.WINDOWS);

    private static final double SECONDS_PER_NANO = 1e-9;
    private static final long EPOCH_NANOS = System.nanoTime();

    /** There is no use for an instance. Open MPI's class has this constructor. */
    public MPI() {}

    /** {@code MPI_Init}. Returns the arguments as they are. */
    public static String @Nullable [] Init(String @Nullable [] args) throws MPIException {
        InitThread(args, THREAD_SINGLE);
        return args;
    }

    /** {@code MPI_Init_thread}. Returns the level that was asked for. */
    public static int InitThread(String @Nullable [] args, int required) throws MPIException {
        return Session.begin(args == null ? List.of() : List.of(args), required).threadLevel();
    }

    public static int queryThread() throws MPIException {
        return Errors.WORLD.call(() -> Session.current().threadLevel());
    }

    public static boolean isThreadMain() throws MPIException {
        return Errors.WORLD.call(() -> Session.current().mainThread().equals(Thread.currentThread()));
    }

    /**
     * {@code MPI_Finalize}. Waits for all of {@link #COMM_WORLD}, and for the processes that this one has spawned. It
     * logs a warning if a request was neither completed nor freed, or a message was never received. A disagreement over
     * collectives that it finds while it closes the job ends the job, whatever the error handler is.
     *
     * <p>In a {@code finally} block that an exception is passing through, it waits 5 s at most for the other ranks, and
     * lets that exception go on.
     */
    public static void Finalize() throws MPIException {
        Session.end();
    }

    public static boolean isInitialized() throws MPIException {
        return Session.hasBegun();
    }

    public static boolean isFinalized() throws MPIException {
        return Session.hasEnded();
    }

    /** Seconds on a clock that never goes back, and that each process starts for itself. */
    public static double wtime() throws MPIException {
        return (System.nanoTime() - EPOCH_NANOS) * SECONDS_PER_NANO;
    }

    public static double wtick() throws MPIException {
        return SECONDS_PER_NANO;
    }

    /** Of the MPI standard. */
    public static Version getVersion() {
        return new Version(VERSION, SUBVERSION);
    }

    public static String getLibVersion() {
        return "jmpi " + io.jmpi.runtime.bootstrap.protocol.Version.current();
    }

    public static String getProcessorName() throws MPIException {
        return Errors.WORLD.call(Universe::hostName);
    }

    /** {@code MPI_Buffer_attach}. The array's length limits the buffered sends that may be outstanding. */
    public static void attachBuffer(byte[] buffer) throws MPIException {
        Errors.WORLD.run(() -> Session.universe().bufferedSends.attach(buffer));
    }

    /** {@code MPI_Buffer_detach}. Returns null if no buffer was attached. */
    public static byte @Nullable [] detachBuffer() throws MPIException {
        return Errors.WORLD.<byte @Nullable []>call(
                () -> Session.universe().bufferedSends.detach());
    }

    /** {@code MPI_Pcontrol}, which is for profilers to intercept, and which MPI defines to do nothing. */
    public static void pControl(int level, @Nullable Object obj) {}

    /** A zeroed direct buffer in native byte order, as are those of the other types. */
    public static ByteBuffer newByteBuffer(int capacity) {
        return DirectBuffers.allocate(capacity, Byte.BYTES);
    }

    public static CharBuffer newCharBuffer(int capacity) {
        return DirectBuffers.allocate(capacity, Character.BYTES).asCharBuffer();
    }

    public static ShortBuffer newShortBuffer(int capacity) {
        return DirectBuffers.allocate(capacity, Short.BYTES).asShortBuffer();
    }

    public static IntBuffer newIntBuffer(int capacity) {
        return DirectBuffers.allocate(capacity, Integer.BYTES).asIntBuffer();
    }

    public static LongBuffer newLongBuffer(int capacity) {
        return DirectBuffers.allocate(capacity, Long.BYTES).asLongBuffer();
    }

    public static FloatBuffer newFloatBuffer(int capacity) {
        return DirectBuffers.allocate(capacity, Float.BYTES).asFloatBuffer();
    }

    public static DoubleBuffer newDoubleBuffer(int capacity) {
        return DirectBuffers.allocate(capacity, Double.BYTES).asDoubleBuffer();
    }

    /**
     * The buffer from an offset to its capacity. As in Open MPI, it is left at that position with its limit cleared.
     */
    public static ByteBuffer slice(ByteBuffer buf, int offset) {
        return buf.clear()
                .position(offset)
                .slice(offset, buf.capacity() - offset)
                .order(ByteOrder.nativeOrder());
    }

    public static ByteBuffer slice(byte[] buf, int offset) {
        return slice(ByteBuffer.wrap(buf), offset);
    }

    public static CharBuffer slice(CharBuffer buf, int offset) {
        return buf.clear().position(offset).slice(offset, buf.capacity() - offset);
    }

    public static CharBuffer slice(char[] buf, int offset) {
        return slice(CharBuffer.wrap(buf), offset);
    }

    public static ShortBuffer slice(ShortBuffer buf, int offset) {
        return buf.clear().position(offset).slice(offset, buf.capacity() - offset);
    }

    public static ShortBuffer slice(short[] buf, int offset) {
        return slice(ShortBuffer.wrap(buf), offset);
    }

    public static IntBuffer slice(IntBuffer buf, int offset) {
        return buf.clear().position(offset).slice(offset, buf.capacity() - offset);
    }

    public static IntBuffer slice(int[] buf, int offset) {
        return slice(IntBuffer.wrap(buf), offset);
    }

    public static LongBuffer slice(LongBuffer buf, int offset) {
        return buf.clear().position(offset).slice(offset, buf.capacity() - offset);
    }

    public static LongBuffer slice(long[] buf, int offset) {
        return slice(LongBuffer.wrap(buf), offset);
    }

    public static FloatBuffer slice(FloatBuffer buf, int offset) {
        return buf.clear().position(offset).slice(offset, buf.capacity() - offset);
    }

    public static FloatBuffer slice(float[] buf, int offset) {
        return slice(FloatBuffer.wrap(buf), offset);
    }

    public static DoubleBuffer slice(DoubleBuffer buf, int offset) {
        return buf.clear().position(offset).slice(offset, buf.capacity() - offset);
    }

    public static DoubleBuffer slice(double[] buf, int offset) {
        return slice(DoubleBuffer.wrap(buf), offset);
    }
}
