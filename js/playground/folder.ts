export type Folder = Record<string, Uint8Array>;

const mostBytes = 200 << 20;

async function read(files: [path: string, file: File][]): Promise<Folder> {
  if (files.reduce((sum, [, file]) => sum + file.size, 0) > mostBytes) throw new Error("the folder is larger than 200 MiB");
  return Object.fromEntries(await Promise.all(files.map(async ([path, file]) => [path, new Uint8Array(await file.arrayBuffer())] as const)));
}

const withoutTop = (path: string): string => path.replace(/^\/?[^/]+\//, "");

export function readChosen(files: FileList): Promise<Folder> {
  return read([...files].map((file) => [withoutTop(file.webkitRelativePath), file]));
}

export async function readDropped(items: DataTransferItemList): Promise<Folder> {
  const entries = [...items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (entries.length === 0) throw new Error("that is not a file or a folder");
  const files: [string, File][] = [];
  const visit = async (entry: FileSystemEntry): Promise<void> => {
    if (entry.isFile) {
      const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
      files.push([entries.length === 1 ? withoutTop(entry.fullPath.slice(1)) : entry.fullPath.slice(1), file]);
      return;
    }
    const reader = (entry as FileSystemDirectoryEntry).createReader();
    for (;;) {
      const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
      if (batch.length === 0) return;
      await Promise.all(batch.map(visit));
    }
  };
  await Promise.all(entries.map(visit));
  return read(files);
}
