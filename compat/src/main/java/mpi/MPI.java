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
 * Starts and ends MPI in a process, and holds its constants. A constant has the name of MPI's, without {@code MPI_}.
 * Every call is thread-safe, whichever thread level was asked for.
 *
 * {@snippet :
 * MPI.Init(args);
 * int[] sum = {MPI.COMM_WORLD.getRank()};
 * MPI.COMM_WORLD.allReduce(sum, 1, MPI.INT, MPI.SUM); // Every rank gets the sum of all ranks.
 * MPI.Finalize();
 * }
 *
 * <table class="striped">
 * <caption>Parameters and exceptions of the methods</caption>
 * <tr><th>Name<th>Meaning
 * <tr><td>{@code args}<td>The arguments of {@code main}, or null.
 * <tr><td>{@code capacity}<td>The number of elements of the new buffer, which is in native byte order; 0 or more.
 * <tr><td>{@code buf}, {@code offset}<td>The memory to view, and the view's first element, from 0 to the capacity. As
 *     in Open MPI, {@code slice} leaves a NIO buffer at that position with its limit cleared.
 * <tr><td>{@link MPIException}<td>MPI cannot start, is started twice, or is not running when a call needs it.
 * </table>
 */
public final class MPI {
    /** The major version of the MPI standard that this package follows. */
    public static final int VERSION = 3;
    /** The minor version of the MPI standard that this package follows. */
    public static final int SUBVERSION = 1;

    /** The thread level of a program that has only one thread. */
    public static final int THREAD_SINGLE = 0;
    /** The thread level at which only the thread that initialized MPI calls it. */
    public static final int THREAD_FUNNELED = 1;
    /** The thread level at which one thread at a time calls MPI. */
    public static final int THREAD_SERIALIZED = 2;
    /** The thread level at which any threads call MPI at the same time. */
    public static final int THREAD_MULTIPLE = 3;

    /** Lets a receive accept a message from any rank. */
    public static final int ANY_SOURCE = -1;
    /** Lets a receive accept a message with any tag. */
    public static final int ANY_TAG = -1;
    /** Stands for no rank. A send to it or a receive from it does nothing, and completes at once. */
    public static final int PROC_NULL = -2;
    /** What the root itself passes as {@code root} in a collective of an intercommunicator. */
    public static final int ROOT = Constants.ROOT;
    /** Stands for a rank, an index, a count or a colour that does not exist. */
    public static final int UNDEFINED = -32766;

    /** Says that two communicators are the same one, or that two groups are equal. */
    public static final int IDENT = 0;
    /** Says that two different communicators have the same processes in the same order. */
    public static final int CONGRUENT = 1;
    /** Says that two communicators or groups have the same processes in different orders. */
    public static final int SIMILAR = 2;
    /** Says that two communicators or groups have different processes. */
    public static final int UNEQUAL = 3;

    /** The topology of a grid. */
    public static final int CART = 1;
    /** The topology of a graph that every rank knows in full. */
    public static final int GRAPH = 2;
    /** The topology of a graph of which each rank knows its own edges. */
    public static final int DIST_GRAPH = 3;

    /** A number that is never the key of an attribute. */
    public static final int KEYVAL_INVALID = -1;
    /** The attribute that holds the largest tag, which is {@code Integer.MAX_VALUE}. */
    public static final int TAG_UB = 0;
    /** The attribute that holds the rank of a host process, which is {@link #PROC_NULL}. */
    public static final int HOST = 1;
    /** The attribute that tells which rank can do I/O. It is {@link #ANY_SOURCE}, since all can. */
    public static final int IO = 2;
    /** The attribute that tells whether the ranks' clocks agree. It is 0, for no. */
    public static final int WTIME_IS_GLOBAL = 3;
    /** The attribute that tells which of the job's programs this process runs. */
    public static final int APPNUM = 4;
    /** The attribute that holds the largest error code. */
    public static final int LASTUSEDCODE = 5;
    /** The attribute that holds the world's size or this host's number of cores, whichever is larger. */
    public static final int UNIVERSE_SIZE = 6;
    /** The attribute that holds the address of a window's memory. */
    public static final int WIN_BASE = 7;
    /** The attribute that holds a window's size in bytes. */
    public static final int WIN_SIZE = 8;
    /** The attribute that holds a window's displacement unit in bytes. */
    public static final int WIN_DISP_UNIT = 9;

    /** The extra bytes that portable programs attach for each buffered send. jmpi needs none. */
    public static final int BSEND_OVERHEAD = 128;
    /** One more than the most characters in the name of a communicator, a datatype or a window. */
    public static final int MAX_OBJECT_NAME = 64;
    /** MPI's limit on the length of a port's name. */
    public static final int MAX_PORT_NAME = 1024;
    /** MPI's limit on the length of the name of a data representation. */
    public static final int MAX_DATAREP_STRING = 128;
    /** One more than the most characters in a key of an {@link Info}. */
    public static final int MAX_INFO_KEY = 36;
    /** One more than the most characters in a value of an {@link Info}. */
    public static final int MAX_INFO_VAL = 256;

    /** Stands for arrays in row-major order. No method takes it. */
    public static final int ORDER_C = 0;
    /** Stands for arrays in column-major order. No method takes it. */
    public static final int ORDER_FORTRAN = 1;
    /** Stands for an array that is distributed in blocks. No method takes it. */
    public static final int DISTRIBUTE_BLOCK = 0;
    /** Stands for an array that is distributed cyclically. No method takes it. */
    public static final int DISTRIBUTE_CYCLIC = 1;
    /** Stands for a dimension that is not distributed. No method takes it. */
    public static final int DISTRIBUTE_NONE = 2;
    /** Stands for the default block size of a distribution. No method takes it. */
    public static final int DISTRIBUTE_DFLT_DARG = -1;

    /** Creates the file if it does not exist. */
    public static final int MODE_CREATE = Constants.MODE_CREATE;
    /** Opens a file only for reading. */
    public static final int MODE_RDONLY = Constants.MODE_RDONLY;
    /** Opens a file only for writing. */
    public static final int MODE_WRONLY = Constants.MODE_WRONLY;
    /** Opens a file for reading and writing. */
    public static final int MODE_RDWR = Constants.MODE_RDWR;
    /** Deletes the file when it is closed. */
    public static final int MODE_DELETE_ON_CLOSE = Constants.MODE_DELETE_ON_CLOSE;
    /** Promises that nothing else opens the file. It has no effect. */
    public static final int MODE_UNIQUE_OPEN = 32;
    /** Makes the creation of a file fail if it exists already. */
    public static final int MODE_EXCL = Constants.MODE_EXCL;
    /** Starts the file pointers at the end of the file. */
    public static final int MODE_APPEND = Constants.MODE_APPEND;
    /** Promises that the file is accessed only in sequence. jmpi still allows seeking. */
    public static final int MODE_SEQUENTIAL = Constants.MODE_SEQUENTIAL;
    /** Makes a file's new view start at the shared file pointer. */
    public static final int DISPLACEMENT_CURRENT = -54278278;
    /** Seeks from the start of the view. */
    public static final int SEEK_SET = Constants.SEEK_SET;
    /** Seeks from the present position. */
    public static final int SEEK_CUR = Constants.SEEK_CUR;
    /** Seeks from the end of the file. */
    public static final int SEEK_END = Constants.SEEK_END;

    /** Promises a window that no lock conflicts, or that the targets have posted. It has no effect. */
    public static final int MODE_NOCHECK = 1;
    /** Promises a window that a fence completes no accesses. It has no effect. */
    public static final int MODE_NOPRECEDE = 2;
    /** Promises that no rank writes to this rank's window until it next synchronizes. It has no effect. */
    public static final int MODE_NOPUT = 4;
    /** Promises that this rank has not stored to its window since it synchronized. It has no effect. */
    public static final int MODE_NOSTORE = 8;
    /** Promises a window that no accesses follow a fence. It has no effect. */
    public static final int MODE_NOSUCCEED = 16;
    /** A lock on a window that only one rank can hold at a time. */
    public static final int LOCK_EXCLUSIVE = 1;
    /** A lock on a window that several ranks can hold at once. */
    public static final int LOCK_SHARED = 2;

    /** The error class that means that there was no error. */
    public static final int SUCCESS = 0;
    /** The error class of a buffer that is missing, too short or otherwise unusable. */
    public static final int ERR_BUFFER = 1;
    /** The error class of a count that is not valid. */
    public static final int ERR_COUNT = 2;
    /** The error class of a datatype that is not valid, or does not suit its buffer. */
    public static final int ERR_TYPE = 3;
    /** The error class of a tag that is not valid. */
    public static final int ERR_TAG = 4;
    /** The error class of a communicator that is null or of the wrong kind. */
    public static final int ERR_COMM = 5;
    /** The error class of a rank that is not valid. */
    public static final int ERR_RANK = 6;
    /** The error class of a request that is in the wrong state. */
    public static final int ERR_REQUEST = 7;
    /** The error class of a root that is not valid. */
    public static final int ERR_ROOT = 8;
    /** The error class of a group that is not valid. */
    public static final int ERR_GROUP = 9;
    /** The error class of an operator that is not valid for the call or the datatype. */
    public static final int ERR_OP = 10;
    /** The error class of a communicator that lacks the topology that a call needs. */
    public static final int ERR_TOPOLOGY = 11;
    /** The error class of dimensions of a grid that are not valid. */
    public static final int ERR_DIMS = 12;
    /** The error class of a wrong argument that has no class of its own. */
    public static final int ERR_ARG = 13;
    /** The error class of an unknown error. jmpi never reports it. */
    public static final int ERR_UNKNOWN = 14;
    /** The error class of a message that is longer than its receive buffer. */
    public static final int ERR_TRUNCATE = 15;
    /** The error class of any other failure, such as a lost rank. */
    public static final int ERR_OTHER = 16;
    /** The error class of an internal error. jmpi never reports it. */
    public static final int ERR_INTERN = 17;
    /** The error class of a failure of one request among several. */
    public static final int ERR_IN_STATUS = 18;
    /** The error class of a request that is still pending. jmpi never reports it. */
    public static final int ERR_PENDING = 19;
    /** The error class of a file access without permission. */
    public static final int ERR_ACCESS = 20;
    /** The error class of a wrong combination of file modes. */
    public static final int ERR_AMODE = 21;
    /** The error class of a wrong assertion for a window. jmpi never reports it. */
    public static final int ERR_ASSERT = 22;
    /** The error class of a file name that is not valid. */
    public static final int ERR_BAD_FILE = 23;
    /** The error class of a buffer that is not attached to the window. */
    public static final int ERR_BASE = 24;
    /** The error class of a failed conversion of file data. jmpi never reports it. */
    public static final int ERR_CONVERSION = 25;
    /** The error class of a displacement that is not valid. */
    public static final int ERR_DISP = 26;
    /** The error class of a data representation that is defined twice. jmpi never reports it. */
    public static final int ERR_DUP_DATAREP = 27;
    /** The error class of a file that exists already. */
    public static final int ERR_FILE_EXISTS = 28;
    /** The error class of a file that is in use. jmpi never reports it. */
    public static final int ERR_FILE_IN_USE = 29;
    /** The error class of a file that is closed. */
    public static final int ERR_FILE = 30;
    /** The error class of a hint's key that is empty or too long. */
    public static final int ERR_INFO_KEY = 31;
    /** The error class of a hint that does not exist. */
    public static final int ERR_INFO_NOKEY = 32;
    /** The error class of a hint's value that is empty or too long. */
    public static final int ERR_INFO_VALUE = 33;
    /** The error class of an {@link Info} that is null or has been freed. */
    public static final int ERR_INFO = 34;
    /** The error class of any other failure of a file. */
    public static final int ERR_IO = 35;
    /** The error class of an attribute's key that is not valid. */
    public static final int ERR_KEYVAL = 36;
    /** The error class of a type of lock that does not exist. */
    public static final int ERR_LOCKTYPE = 37;
    /** The error class of a service that cannot be found. */
    public static final int ERR_NAME = 38;
    /** The error class of a lack of memory. jmpi never reports it. */
    public static final int ERR_NO_MEM = 39;
    /** The error class of ranks that make different collective calls. */
    public static final int ERR_NOT_SAME = 40;
    /** The error class of a full disk. */
    public static final int ERR_NO_SPACE = 41;
    /** The error class of a file that does not exist. */
    public static final int ERR_NO_SUCH_FILE = 42;
    /** The error class of a port that is not valid. */
    public static final int ERR_PORT = 43;
    /** The error class of an exceeded disk quota. jmpi never reports it. */
    public static final int ERR_QUOTA = 44;
    /** The error class of a write to a read-only file. */
    public static final int ERR_READ_ONLY = 45;
    /** The error class of conflicting accesses to a window. jmpi never reports it. */
    public static final int ERR_RMA_CONFLICT = 46;
    /** The error class of a call that the window's synchronization does not allow now. */
    public static final int ERR_RMA_SYNC = 47;
    /** The error class of a service that cannot be published or withdrawn. */
    public static final int ERR_SERVICE = 48;
    /** The error class of a window's size that is not valid. */
    public static final int ERR_SIZE = 49;
    /** The error class of processes that cannot be started. */
    public static final int ERR_SPAWN = 50;
    /** The error class of a data representation that is not supported. */
    public static final int ERR_UNSUPPORTED_DATAREP = 51;
    /** The error class of an operation that is not supported. */
    public static final int ERR_UNSUPPORTED_OPERATION = 52;
    /** The error class of a window that has been freed. */
    public static final int ERR_WIN = 53;
    /** The error class of a process that has aborted. jmpi never reports it. */
    public static final int ERR_PROC_ABORTED = 74;
    /** The upper limit of the error classes. */
    public static final int ERR_LASTCODE = 92;

    /** An error class that jmpi never reports. Open MPI gives it no value. */
    public static final int ERR_SYSRESOURCE = 0;

    /** Makes an error end the whole job. This is the default, except for files. */
    public static final Errhandler ERRORS_ARE_FATAL = Errhandler.FATAL;
    /** Makes an error end the whole job, as {@link #ERRORS_ARE_FATAL} does. */
    public static final Errhandler ERRORS_ABORT = Errhandler.ABORT;
    /** Makes the call that fails throw an {@link MPIException}. */
    public static final Errhandler ERRORS_RETURN = Errhandler.RETURN;

    /** The communicator of all processes that were started together. */
    public static final Intracomm COMM_WORLD = new Intracomm(Errors.WORLD);
    /** The communicator that holds only this process. */
    public static final Intracomm COMM_SELF = new Intracomm(new Errors(Errhandler.FATAL));
    /** The group that has no processes. */
    public static final Group GROUP_EMPTY = new Group(List.of());
    /** A request without an operation. Waiting for it returns at once. */
    public static final Request REQUEST_NULL = Request.none();
    /** Describes how this process was started, with keys such as {@code command} and {@code host}. */
    public static final Info INFO_ENV = new Info(Map.of());
    /** Stands for no hints. */
    public static final Info INFO_NULL = Info.none();

    /** Stands for no datatype, in an argument that is not used. */
    public static final Datatype DATATYPE_NULL = Datatype.none();
    /** The datatype of bytes, which reductions treat as unsigned. */
    public static final Datatype BYTE = Datatype.basic("MPI_UINT8_T", io.jmpi.Datatype.UINT8, ValueLayout.JAVA_BYTE);
    /** The datatype of {@code char} values. */
    public static final Datatype CHAR = Datatype.basic("MPI_UINT16_T", io.jmpi.Datatype.CHAR, ValueLayout.JAVA_CHAR);
    /** The datatype of {@code short} values. */
    public static final Datatype SHORT = Datatype.basic("MPI_INT16_T", io.jmpi.Datatype.SHORT, ValueLayout.JAVA_SHORT);
    /** The datatype of {@code boolean} values. */
    public static final Datatype BOOLEAN = Datatype.bool();
    /** The datatype of {@code int} values. */
    public static final Datatype INT = Datatype.basic("MPI_INT32_T", io.jmpi.Datatype.INT, ValueLayout.JAVA_INT);
    /** The datatype of {@code long} values. */
    public static final Datatype LONG = Datatype.basic("MPI_INT64_T", io.jmpi.Datatype.LONG, ValueLayout.JAVA_LONG);
    /** The datatype of {@code float} values. */
    public static final Datatype FLOAT = Datatype.basic("MPI_FLOAT", io.jmpi.Datatype.FLOAT, ValueLayout.JAVA_FLOAT);
    /** The datatype of {@code double} values. */
    public static final Datatype DOUBLE =
            Datatype.basic("MPI_DOUBLE", io.jmpi.Datatype.DOUBLE, ValueLayout.JAVA_DOUBLE);
    /** The datatype of the bytes that {@link Comm#pack} writes. */
    public static final Datatype PACKED = Datatype.basic("MPI_PACKED", io.jmpi.Datatype.BYTE, ValueLayout.JAVA_BYTE);
    /** The datatype of complex numbers, each of which is two {@code float} values. */
    public static final Datatype FLOAT_COMPLEX =
            Datatype.basic("MPI_C_FLOAT_COMPLEX", io.jmpi.Datatype.FLOAT_COMPLEX, ValueLayout.JAVA_FLOAT);
    /** The datatype of complex numbers, each of which is two {@code double} values. */
    public static final Datatype DOUBLE_COMPLEX =
            Datatype.basic("MPI_C_DOUBLE_COMPLEX", io.jmpi.Datatype.DOUBLE_COMPLEX, ValueLayout.JAVA_DOUBLE);
    /** The datatype of pairs of an {@code int} value and an {@code int} index. */
    public static final Datatype INT2 = Datatype.pair("MPI_2INT", io.jmpi.Datatype.INT_INT, io.jmpi.Datatype.INT);
    /** The datatype of pairs of a {@code short} value and an {@code int} index. */
    public static final Datatype SHORT_INT =
            Datatype.pair("MPI_SHORT_INT", io.jmpi.Datatype.SHORT_INT, io.jmpi.Datatype.SHORT);
    /** The datatype of pairs of a {@code long} value and an {@code int} index. */
    public static final Datatype LONG_INT =
            Datatype.pair("MPI_LONG_INT", io.jmpi.Datatype.LONG_INT, io.jmpi.Datatype.LONG);
    /** The datatype of pairs of a {@code float} value and an {@code int} index. */
    public static final Datatype FLOAT_INT =
            Datatype.pair("MPI_FLOAT_INT", io.jmpi.Datatype.FLOAT_INT, io.jmpi.Datatype.FLOAT);
    /** The datatype of pairs of a {@code double} value and an {@code int} index. */
    public static final Datatype DOUBLE_INT =
            Datatype.pair("MPI_DOUBLE_INT", io.jmpi.Datatype.DOUBLE_INT, io.jmpi.Datatype.DOUBLE);

    /** Reads and writes the pairs of {@link #INT2} in a buffer. */
    public static final Int2 int2 = new Int2();
    /** Reads and writes the pairs of {@link #SHORT_INT} in a buffer. */
    public static final ShortInt shortInt = new ShortInt();
    /** Reads and writes the pairs of {@link #LONG_INT} in a buffer. */
    public static final LongInt longInt = new LongInt();
    /** Reads and writes the pairs of {@link #FLOAT_INT} in a buffer. */
    public static final FloatInt floatInt = new FloatInt();
    /** Reads and writes the pairs of {@link #DOUBLE_INT} in a buffer. */
    public static final DoubleInt doubleInt = new DoubleInt();

    /** The operator that takes the largest value. */
    public static final Op MAX = new Op(io.jmpi.Op.MAX, Op.TypeClass.REALS);
    /** The operator that takes the smallest value. */
    public static final Op MIN = new Op(io.jmpi.Op.MIN, Op.TypeClass.REALS);
    /** The operator that adds values. */
    public static final Op SUM = new Op(io.jmpi.Op.SUM, Op.TypeClass.NUMBERS);
    /** The operator that multiplies values. */
    public static final Op PROD = new Op(io.jmpi.Op.PROD, Op.TypeClass.NUMBERS);
    /** The logical AND of booleans or integers. */
    public static final Op LAND = new Op(io.jmpi.Op.LAND, Op.TypeClass.INTEGERS);
    /** The logical OR of booleans or integers. */
    public static final Op LOR = new Op(io.jmpi.Op.LOR, Op.TypeClass.INTEGERS);
    /** The logical exclusive OR of booleans or integers. */
    public static final Op LXOR = new Op(io.jmpi.Op.LXOR, Op.TypeClass.INTEGERS);
    /** The bitwise AND of integers. */
    public static final Op BAND = new Op(io.jmpi.Op.BAND, Op.TypeClass.INTEGERS);
    /** The bitwise OR of integers. */
    public static final Op BOR = new Op(io.jmpi.Op.BOR, Op.TypeClass.INTEGERS);
    /** The bitwise exclusive OR of integers. */
    public static final Op BXOR = new Op(io.jmpi.Op.BXOR, Op.TypeClass.INTEGERS);
    /** The operator that takes the pair with the smallest value, and so finds its index. */
    public static final Op MINLOC = new Op(io.jmpi.Op.MINLOC, Op.TypeClass.PAIRS);
    /** The operator that takes the pair with the largest value, and so finds its index. */
    public static final Op MAXLOC = new Op(io.jmpi.Op.MAXLOC, Op.TypeClass.PAIRS);
    /** The operator that overwrites a value in a window. */
    public static final Op REPLACE = new Op(io.jmpi.Op.REPLACE, Op.TypeClass.WINDOWS);
    /** The operator that leaves a value in a window as it is, so that it is only fetched. */
    public static final Op NO_OP = new Op(io.jmpi.Op.NO_OP, Op.TypeClass.WINDOWS);

    private static final double SECONDS_PER_NANO = 1e-9;
    private static final long EPOCH_NANOS = System.nanoTime();

    /** Makes an instance, which has no use. Open MPI's class has this constructor too. */
    public MPI() {}

    /** Joins the job, and returns {@code args} unchanged ({@code MPI_Init}). Call it once, before you communicate. */
    public static String @Nullable [] Init(String @Nullable [] args) throws MPIException {
        InitThread(args, THREAD_SINGLE);
        return args;
    }

    /** Joins the job like {@link #Init}, and returns the {@code required} thread level ({@code MPI_Init_thread}). */
    public static int InitThread(String @Nullable [] args, int required) throws MPIException {
        return Session.begin(args == null ? List.of() : List.of(args), required).threadLevel();
    }

    /** Returns the thread level that was asked for ({@code MPI_Query_thread}). */
    public static int queryThread() throws MPIException {
        return Errors.WORLD.call(() -> Session.current().threadLevel());
    }

    /** Tells whether this thread initialized MPI ({@code MPI_Is_thread_main}). */
    public static boolean isThreadMain() throws MPIException {
        return Errors.WORLD.call(() -> Session.current().mainThread().equals(Thread.currentThread()));
    }

    /**
     * Leaves the job ({@code MPI_Finalize}). It waits for all of {@link #COMM_WORLD}, and for the processes that this
     * one has spawned. It logs a warning if a request was neither completed nor freed, or a message was never received.
     * If it finds that ranks disagreed on a collective, it ends the job, whatever the error handler is. In a
     * {@code finally} block that an exception is passing through, it waits at most 5 seconds, and lets that exception
     * go on.
     */
    public static void Finalize() throws MPIException {
        Session.end();
    }

    /** Tells whether MPI has been initialized, even if it has ended since ({@code MPI_Initialized}). */
    public static boolean isInitialized() throws MPIException {
        return Session.hasBegun();
    }

    /** Tells whether {@link #Finalize} has ended MPI ({@code MPI_Finalized}). */
    public static boolean isFinalized() throws MPIException {
        return Session.hasEnded();
    }

    /** Returns the seconds on a clock that never goes back ({@code MPI_Wtime}). Each process has its own clock. */
    public static double wtime() throws MPIException {
        return (System.nanoTime() - EPOCH_NANOS) * SECONDS_PER_NANO;
    }

    /** Returns the unit in which {@link #wtime} counts, in seconds ({@code MPI_Wtick}). */
    public static double wtick() throws MPIException {
        return SECONDS_PER_NANO;
    }

    /** Returns the version of the MPI standard ({@code MPI_Get_version}). */
    public static Version getVersion() {
        return new Version(VERSION, SUBVERSION);
    }

    /** Returns jmpi's name and version ({@code MPI_Get_library_version}). */
    public static String getLibVersion() {
        return "jmpi " + io.jmpi.runtime.bootstrap.protocol.Version.current();
    }

    /** Returns the name of this host ({@code MPI_Get_processor_name}). */
    public static String getProcessorName() throws MPIException {
        return Errors.WORLD.call(Universe::hostName);
    }

    /** Allows outstanding buffered sends of up to {@code buffer.length} bytes ({@code MPI_Buffer_attach}). */
    public static void attachBuffer(byte[] buffer) throws MPIException {
        Errors.WORLD.run(() -> Session.universe().bufferedSends.attach(buffer));
    }

    /** Removes the attached buffer and returns it, or null if there is none ({@code MPI_Buffer_detach}). */
    public static byte @Nullable [] detachBuffer() throws MPIException {
        return Errors.WORLD.<byte @Nullable []>call(
                () -> Session.universe().bufferedSends.detach());
    }

    /** Does nothing with {@code level} and {@code obj} ({@code MPI_Pcontrol}). It exists for profilers. */
    public static void pControl(int level, @Nullable Object obj) {}

    /** Returns a new direct buffer of bytes, filled with zeros. */
    public static ByteBuffer newByteBuffer(int capacity) {
        return DirectBuffers.allocate(capacity, Byte.BYTES);
    }

    /** Returns a new direct buffer of chars, filled with zeros. */
    public static CharBuffer newCharBuffer(int capacity) {
        return DirectBuffers.allocate(capacity, Character.BYTES).asCharBuffer();
    }

    /** Returns a new direct buffer of shorts, filled with zeros. */
    public static ShortBuffer newShortBuffer(int capacity) {
        return DirectBuffers.allocate(capacity, Short.BYTES).asShortBuffer();
    }

    /** Returns a new direct buffer of ints, filled with zeros. */
    public static IntBuffer newIntBuffer(int capacity) {
        return DirectBuffers.allocate(capacity, Integer.BYTES).asIntBuffer();
    }

    /** Returns a new direct buffer of longs, filled with zeros. */
    public static LongBuffer newLongBuffer(int capacity) {
        return DirectBuffers.allocate(capacity, Long.BYTES).asLongBuffer();
    }

    /** Returns a new direct buffer of floats, filled with zeros. */
    public static FloatBuffer newFloatBuffer(int capacity) {
        return DirectBuffers.allocate(capacity, Float.BYTES).asFloatBuffer();
    }

    /** Returns a new direct buffer of doubles, filled with zeros. */
    public static DoubleBuffer newDoubleBuffer(int capacity) {
        return DirectBuffers.allocate(capacity, Double.BYTES).asDoubleBuffer();
    }

    /** Returns a view of {@code buf} from {@code offset} to its end, without copying. */
    public static ByteBuffer slice(ByteBuffer buf, int offset) {
        return buf.clear()
                .position(offset)
                .slice(offset, buf.capacity() - offset)
                .order(ByteOrder.nativeOrder());
    }

    /** Returns a view of {@code buf} from {@code offset} to its end, without copying. */
    public static ByteBuffer slice(byte[] buf, int offset) {
        return slice(ByteBuffer.wrap(buf), offset);
    }

    /** Returns a view of {@code buf} from {@code offset} to its end, without copying. */
    public static CharBuffer slice(CharBuffer buf, int offset) {
        return buf.clear().position(offset).slice(offset, buf.capacity() - offset);
    }

    /** Returns a view of {@code buf} from {@code offset} to its end, without copying. */
    public static CharBuffer slice(char[] buf, int offset) {
        return slice(CharBuffer.wrap(buf), offset);
    }

    /** Returns a view of {@code buf} from {@code offset} to its end, without copying. */
    public static ShortBuffer slice(ShortBuffer buf, int offset) {
        return buf.clear().position(offset).slice(offset, buf.capacity() - offset);
    }

    /** Returns a view of {@code buf} from {@code offset} to its end, without copying. */
    public static ShortBuffer slice(short[] buf, int offset) {
        return slice(ShortBuffer.wrap(buf), offset);
    }

    /** Returns a view of {@code buf} from {@code offset} to its end, without copying. */
    public static IntBuffer slice(IntBuffer buf, int offset) {
        return buf.clear().position(offset).slice(offset, buf.capacity() - offset);
    }

    /** Returns a view of {@code buf} from {@code offset} to its end, without copying. */
    public static IntBuffer slice(int[] buf, int offset) {
        return slice(IntBuffer.wrap(buf), offset);
    }

    /** Returns a view of {@code buf} from {@code offset} to its end, without copying. */
    public static LongBuffer slice(LongBuffer buf, int offset) {
        return buf.clear().position(offset).slice(offset, buf.capacity() - offset);
    }

    /** Returns a view of {@code buf} from {@code offset} to its end, without copying. */
    public static LongBuffer slice(long[] buf, int offset) {
        return slice(LongBuffer.wrap(buf), offset);
    }

    /** Returns a view of {@code buf} from {@code offset} to its end, without copying. */
    public static FloatBuffer slice(FloatBuffer buf, int offset) {
        return buf.clear().position(offset).slice(offset, buf.capacity() - offset);
    }

    /** Returns a view of {@code buf} from {@code offset} to its end, without copying. */
    public static FloatBuffer slice(float[] buf, int offset) {
        return slice(FloatBuffer.wrap(buf), offset);
    }

    /** Returns a view of {@code buf} from {@code offset} to its end, without copying. */
    public static DoubleBuffer slice(DoubleBuffer buf, int offset) {
        return buf.clear().position(offset).slice(offset, buf.capacity() - offset);
    }

    /** Returns a view of {@code buf} from {@code offset} to its end, without copying. */
    public static DoubleBuffer slice(double[] buf, int offset) {
        return slice(DoubleBuffer.wrap(buf), offset);
    }
}
