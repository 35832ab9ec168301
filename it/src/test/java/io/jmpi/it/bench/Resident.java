package io.jmpi.it.bench;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A job that stays up, warm, and whose ranks sleep on pipes until they are told a size to measure. */
final class Resident implements Runner {
    private final Path folder = Files.createTempDirectory("jmpi-compare");
    private final List<RandomAccessFile> pipes = new ArrayList<>();
    private final Job job;
    private final String header;

    /** Returns once the job has warmed up. */
    Resident(Contender contender, int ranks) throws IOException {
        for (int rank = 0; rank < ranks; rank++) {
            new ProcessBuilder("mkfifo", pipe(rank).toString())
                    .inheritIO()
                    .start()
                    .onExit()
                    .join();
            // Opened for both directions, a pipe does not wait for its reader.
            pipes.add(new RandomAccessFile(pipe(rank).toFile(), "rw"));
        }
        job = new Job(contender, "--turns", folder.toString());
        header = job.awaitLine("benchmark,");
    }

    @Override
    public double time(int size) throws IOException {
        for (RandomAccessFile pipe : pipes) {
            pipe.writeBytes(size + "\n");
        }
        String row;
        do {
            row = job.awaitLine("");
        } while (!row.matches("[a-z-]+,.*,[0-9.]+"));
        return microseconds(header, row, size);
    }

    /** Reads a row of CSV whose last column is a time or a rate. */
    static double microseconds(String header, String row, int size) {
        double figure = Double.parseDouble(row.substring(row.lastIndexOf(',') + 1));
        return header.endsWith(",messages_per_s")
                ? 1e6 / figure
                : header.endsWith(",mb_per_s") ? size / figure : figure;
    }

    @Override
    public void close() throws IOException {
        for (int rank = 0; rank < pipes.size(); rank++) {
            pipes.get(rank).close();
            Files.delete(pipe(rank));
        }
        Files.delete(folder);
        job.awaitSuccess();
    }

    private Path pipe(int rank) {
        return folder.resolve(Integer.toString(rank));
    }
}
