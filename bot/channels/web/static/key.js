// A browser never sends what follows a "#", so a key that has one is posted from here.
const key = location.href.match(/[?&]key=(.*#.*)/)?.[1];
if (key) {
  const form = document.querySelector("form");
  form.elements.key.value = key;
  form.submit();
}
