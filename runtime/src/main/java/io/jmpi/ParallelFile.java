package io.jmpi;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import io.jmpi.runtime.datatype.TypeMap;
import io.jmpi.runtime.file.FileAccess;
import io.jmpi.runtime.file.FileIo;
import io.jmpi.runtime.file.FileTiling;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/**
 * One file that all ranks of a communicator read and write at the same time. A rank is one of the copies of a parallel
 * program, and a {@link Communicator} is a group of ranks. Each rank handles its own part of the file, so no rank has
 * to hold all the data.
 *
 * <p>In this example, each rank writes four numbers after those of the rank before it:
 *
 * {@snippet :
 * MpiBuffer part = MpiBuffer.of(new double[] {1, 2, 3, 4});
 * try (ParallelFile file = ParallelFile.open(
 *         world,
 *         java.nio.file.Path.of("numbers.bin"),
 *         java.nio.file.StandardOpenOption.CREATE,
 *         java.nio.file.StandardOpenOption.TRUNCATE_EXISTING,
 *         java.nio.file.StandardOpenOption.WRITE)) {
 *     file.writeAll(part, world.rank() * part.byteSize());
 * }
 * }
 *
 * <p>The file holds the bytes of the ranks' buffers and nothing else, in the machine's byte order. A buffer may have
 * any {@link Datatype}, and may lie in a GPU's memory.
 *
 * <p>Each rank has a {@linkplain #setView view}, which is the part of the file that it sees. At first, the view is the
 * whole file. Positions always count the bytes of the view, and never elements.
 *
 * <h2>Collective calls</h2>
 *
 * <p>{@link #open}, {@link #readAll}, {@link #writeAll} and {@link #sync} are <em>collective</em>. That means that all
 * ranks must call them, in the same order. If such a call fails at one rank, because of the file system or a wrong
 * argument, it throws at all ranks, and the file stays usable. A collective call can also throw these exceptions:
 *
 * <ul>
 *   <li>{@link PeerFailedException} means that a rank has died. {@link #read}, {@link #write} and {@link #close} still
 *       work.
 *   <li>{@link RevokedException} means that a rank has given up a call on this file halfway, or has {@linkplain
 *       Communicator#revoke revoked} the communicator. Close the file, and open it again.
 * </ul>
 *
 * <h2>Threads</h2>
 *
 * <p>Any number of threads may call {@link #read} and {@link #write} at once. One thread at a time may make collective
 * calls.
 *
 * <p>An interrupt never closes the file, and does not end a {@code read} or a {@code write}. If the thread is
 * interrupted before a collective call, the call throws without beginning, and you can make it again. If an interrupt
 * ends a collective call halfway, all later collective calls on the file throw.
 */
public final class ParallelFile implements AutoCloseable {
    /** The options that only the rank which opens the file first may give to the operating system. */
    private static final Set<StandardOpenOption> CREATING = Set.of(CREATE, CREATE_NEW, TRUNCATE_EXISTING);

    private final Communicator ranks;
    private final Path path;
    private final Set<StandardOpenOption> options;
    private final FileIo io;
    private volatile FileTiling view = FileTiling.WHOLE;
    private volatile boolean closed;

    /** Whether this rank may have created the file, and has yet to sync its folder. */
    private volatile boolean mayHaveNewName;

    private ParallelFile(Communicator ranks, Path path, Set<StandardOpenOption> options, FileIo io) {
        this.ranks = ranks;
        this.path = path;
        this.options = options;
        this.io = io;
        this.mayHaveNewName = ranks.rank() == 0 && (options.contains(CREATE) || options.contains(CREATE_NEW));
    }

    /**
     * Opens a file at all ranks of a communicator. All of them must call this, with the same path and the same options.
     *
     * @param communicator the ranks that will use the file
     * @param path the file. It must lead to the same file on every host, so on a cluster it must lie on a shared file
     *     system
     * @param options any of {@code READ}, {@code WRITE}, {@code CREATE}, {@code CREATE_NEW} and {@code
     *     TRUNCATE_EXISTING}. The last three need {@code WRITE}. With no option, the file is opened for reading
     * @return the open file, which each rank must close
     * @throws UncheckedIOException at all ranks, if any of them cannot open the file
     * @throws IllegalArgumentException if an option is not supported, or needs {@code WRITE}
     * @throws MpiException if the ranks gave different arguments, a rank has died, or the thread is interrupted
     */
    public static ParallelFile open(Communicator communicator, Path path, StandardOpenOption... options) {
        Set<StandardOpenOption> given = EnumSet.noneOf(StandardOpenOption.class);
        Collections.addAll(given, options.length == 0 ? new StandardOpenOption[] {READ} : options);
        Set<StandardOpenOption> own = EnumSet.copyOf(given);
        if (communicator.rank() > 0) {
            own.removeAll(CREATING);
        }
        Communicator ranks = communicator.dup();
        List<FileIo> opened = new ArrayList<>();
        try {
            return CompoundCall.run(ranks, "open of " + path + " with " + given, call -> {
                call.attempt(() -> checkOptions(given));
                call.check();
                // Rank 0 goes first, since it may have to create the file.
                for (boolean myTurn : new boolean[] {ranks.rank() == 0, ranks.rank() > 0}) {
                    if (myTurn) {
                        call.attempt(() -> opened.add(FileIo.open(path, own, UncheckedIOException::new)));
                    }
                    call.check();
                }
                return new ParallelFile(ranks, path, given, opened.getFirst());
            });
        } catch (RuntimeException e) {
            ranks.close();
            opened.forEach(FileIo::close);
            throw e;
        }
    }

    /**
     * Chooses the bytes of the file that this rank sees from now on. The rank then reads and writes those bytes as if
     * they lay back to back. This call involves no other rank.
     *
     * <p>For example, the view {@code setView(8, Datatype.INT.resized(0, 12))} shows the bytes 8 to 11, 20 to 23, and
     * so on. Position 4 of that view is byte 20 of the file.
     *
     * @param displacement how many bytes to leave out at the start of the file, such as a header
     * @param layout the pattern of the visible bytes. Its values are visible, and its gaps are not. It repeats without
     *     end, and each copy starts one {@linkplain Datatype#extent extent} after the copy before it
     * @throws IllegalArgumentException if the view would start before the file, or the extent is not positive
     * @throws IllegalStateException if the file is closed
     */
    public void setView(long displacement, Datatype layout) {
        checkOpen();
        TypeMap tile = layout.named.map;
        if (displacement < 0 || tile.reach().start() < 0) {
            throw new IllegalArgumentException("a view of " + layout + " at byte " + displacement
                    + " has a negative displacement; give 0 or more, here and in the datatype");
        }
        if (layout.byteSize() > 0 && tile.extent() <= 0) {
            throw new IllegalArgumentException(
                    "a view cannot repeat " + layout + ", whose extent is 0; resize it to a positive extent");
        }
        view = new FileTiling(displacement, tile);
    }

    /**
     * Fills a buffer from the file. This call involves no other rank.
     *
     * @param buffer the buffer to fill
     * @param position where to start, in bytes from the beginning of the view
     * @return how many bytes were read. If the file ends first, that is less than the buffer's {@code byteSize}, and
     *     the rest of the buffer stays as it was
     * @throws UncheckedIOException if the file system fails
     * @throws IllegalArgumentException if the position is negative or lies inside a value of the view, or if the buffer
     *     holds another type than the view
     * @throws IllegalStateException if the file is closed, or was not opened for reading
     */
    public long read(MpiBuffer buffer, long position) {
        return accessAlone(buffer, position, false);
    }

    /**
     * Writes a whole buffer to the file, and lengthens the file if necessary. This call involves no other rank.
     *
     * @param buffer the data to write
     * @param position where to start, in bytes from the beginning of the view
     * @throws UncheckedIOException if the file system fails. Part of the data may have been written
     * @throws IllegalArgumentException if the position is negative or lies inside a value of the view, or if the buffer
     *     holds another type than the view. Also if the view shows some bytes twice
     * @throws IllegalStateException if the file is closed, or was not opened for writing
     */
    public void write(MpiBuffer buffer, long position) {
        var _ = accessAlone(buffer, position, true);
    }

    /**
     * Fills a buffer from the file, together with all other ranks. Each rank gives its own buffer and position. Unlike
     * {@link #read}, this call merges the small blocks of the ranks' views into a few large reads.
     *
     * @param buffer the buffer to fill. A rank that has nothing to read gives an empty buffer
     * @param position where to start, in bytes from the beginning of the view
     * @return how many bytes were read. If the file ends first, that is less than the buffer's {@code byteSize}, and
     *     the rest of the buffer stays as it was
     * @throws UncheckedIOException if the file system fails at any rank. Any part of the buffer may have been
     *     overwritten
     * @throws IllegalArgumentException if the position is negative or lies inside a value of the view, or if the buffer
     *     holds another type than the view
     * @throws IllegalStateException if the file is closed, or was not opened for reading
     * @throws MpiException if the ranks made different calls, a rank has died, or the thread is interrupted
     */
    public long readAll(MpiBuffer buffer, long position) {
        return accessTogether("readAll", buffer, position, false);
    }

    /**
     * Writes a whole buffer to the file, together with all other ranks, and returns once all of them have written. Each
     * rank gives its own buffer and position. Unlike {@link #write}, this call merges small blocks that touch each
     * other into one write.
     *
     * @param buffer the data to write. A rank that has nothing to write gives an empty buffer
     * @param position where to start, in bytes from the beginning of the view
     * @throws UncheckedIOException if the file system fails at any rank. Part of the data may have been written
     * @throws IllegalArgumentException if the position is negative or lies inside a value of the view, or if the buffer
     *     holds another type than the view. Also if the view shows some bytes twice
     * @throws IllegalStateException if the file is closed, or was not opened for writing
     * @throws MpiException if the ranks made different calls, a rank has died, or the thread is interrupted
     */
    public void writeAll(MpiBuffer buffer, long position) {
        var _ = accessTogether("writeAll", buffer, position, true);
    }

    /**
     * Measures the whole file, whatever the view is. This call involves no other rank.
     *
     * @return the length of the file in bytes
     * @throws UncheckedIOException if the file system fails
     * @throws IllegalStateException if the file is closed
     */
    public long size() {
        checkOpen();
        return io.size();
    }

    /**
     * Waits until everything that any rank has written is on the storage device. All ranks must call this. Call it if
     * the data must survive a crash of the host, and before one rank reads what another has written.
     *
     * @throws UncheckedIOException if the file system fails at any rank
     * @throws IllegalStateException if the file is closed
     * @throws MpiException if the ranks made different calls, a rank has died, or the thread is interrupted
     */
    public void sync() {
        var _ = collective("sync", call -> {
            call.check();
            call.attempt(io::force);
            call.attempt(this::syncName);
            call.check();
            return path;
        });
    }

    /**
     * Closes the file at this rank. It does not wait for the other ranks, and does not {@link #sync}. Closing the file
     * again does nothing.
     *
     * @throws UncheckedIOException if the file system fails
     */
    @Override
    public void close() {
        closed = true;
        try {
            io.close();
        } finally {
            ranks.close();
        }
    }

    /**
     * Describes the file.
     *
     * @return a text with the path
     */
    @Override
    public String toString() {
        return "ParallelFile[" + path + "]";
    }

    private void syncName() {
        if (mayHaveNewName) {
            io.forceName();
            mayHaveNewName = false;
        }
    }

    private long accessAlone(MpiBuffer buffer, long position, boolean writes) {
        checkOpen();
        return prepare(buffer, position, writes).runAlone(io);
    }

    private long accessTogether(String name, MpiBuffer buffer, long position, boolean writes) {
        return collective(name, call -> {
            List<FileAccess> prepared = new ArrayList<>();
            call.attempt(() -> prepared.add(prepare(buffer, position, writes)));
            call.check();
            return new TwoPhaseAccess(call, io, prepared.getFirst()).run();
        });
    }

    private FileAccess prepare(MpiBuffer buffer, long position, boolean writes) {
        StandardOpenOption needed = writes ? WRITE : READ;
        if (!options.contains(needed)) {
            throw new IllegalStateException(path + " was opened with " + options + "; open it with " + needed + " too");
        }
        FileAccess access = new FileAccess(view, position, buffer.ref, writes);
        access.prepare();
        return access;
    }

    private <T> T collective(String name, Function<CompoundCall, T> body) {
        checkOpen();
        String call = name + " of " + path;
        if (Thread.currentThread().isInterrupted()) {
            throw ranks.calls.waiter.interrupted(call + ", which has not begun and must be called again,");
        }
        try {
            return CompoundCall.run(ranks, call, body);
        } catch (RevokedException e) {
            RevokedException explained = new RevokedException(ranks.calls.waiter.subject(call)
                    + " cannot finish: a rank has given up a call on this file, or has revoked its communicator;"
                    + " close the file and open it again");
            explained.addSuppressed(e);
            throw explained;
        }
    }

    private void checkOpen() {
        if (closed) {
            throw new IllegalStateException(path + " is closed; use it only inside its try block");
        }
    }

    private static void checkOptions(Set<StandardOpenOption> options) {
        for (StandardOpenOption option : options) {
            if (option != READ && option != WRITE && !CREATING.contains(option)) {
                throw new IllegalArgumentException("a ParallelFile cannot be opened with " + option
                        + "; choose from READ, WRITE, CREATE, CREATE_NEW and TRUNCATE_EXISTING");
            }
            if (CREATING.contains(option) && !options.contains(WRITE)) {
                throw new IllegalArgumentException(option + " changes the file; give WRITE too");
            }
        }
    }
}
