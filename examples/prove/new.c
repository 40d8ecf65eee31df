int mid(int low, int high) {
    assume(0 <= low && low <= high);
    return (low + high) / 2;
}
